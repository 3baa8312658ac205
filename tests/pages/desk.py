"""What an operator does in the console, by the labels that they would read."""

from playwright.sync_api import expect

LIVE = "#live-table"
AUDIENCE = "#audience-table"


def open_console(stack, visit, leaderboard, key=None, **screen):
    page = visit(f"{stack.url}/console?leaderboard={leaderboard}", reduced_motion="reduce", **screen)
    return Operator(page, key or stack.admin_key)


def named_boards(*names, rules=""):
    """A configuration with a board of named seasons for each name."""
    return "".join(f'[boards.{name}]\nwindows = ["named"]\n{rules}\n' for name in names)


class Operator:
    def __init__(self, page, key):
        self.page = page
        self.dialog = page.get_by_role("dialog")
        page.get_by_label("Admin key").fill(key)
        self.press("Sign in")
        expect(page.locator("#desk")).to_be_visible()

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def press(self, name):
        self.button(name).click()

    def open(self, tab):
        self.page.get_by_role("tab", name=tab).click()

    def field(self, label):
        return self.page.get_by_label(label, exact=True).filter(visible=True)

    def fill(self, values):
        for label, value in values.items():
            field = self.field(label)
            if field.evaluate("(field) => field.tagName") == "SELECT":
                field.select_option(label=value)
            else:
                field.fill(str(value))

    def choose(self, board):
        self.field("Board").select_option(board)
        expect(self.page.locator("#workspace")).not_to_have_attribute("inert", "")

    def confirm(self, verb, reason=None):
        if reason:
            self.dialog.get_by_label("Reason").fill(reason)
        self.dialog.get_by_role("button", name=verb, exact=True).click()

    def expect_asked(self, text):
        expect(self.dialog).to_contain_text(text)

    def expect_told(self, text):
        expect(self.page.locator("#toast")).to_contain_text(text)

    def expect_refused(self, text):
        expect(self.page.get_by_role("alert").filter(has_text=text)).to_be_visible()
        expect(self.page.locator("#toast")).to_be_empty()

    def type_rows(self, rows):
        """Each row maps column headings to what is typed under them."""
        for number, row in enumerate(rows, 1):
            for column, value in row.items():
                self.field(f"{column}, row {number}").fill(str(value))

    def type_match(self, match_id, rows):
        self.open("Results")
        self.field("Match id").fill(match_id)
        self.type_rows(rows)
        self.press("Report match")

    def paste(self, text, into="Player id, row 1", html=""):
        self.field(into).evaluate(
            """(input, [text, html]) => {
              const clipboardData = new DataTransfer();
              clipboardData.setData("text/plain", text);
              clipboardData.setData("text/html", html);
              input.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true, cancelable: true }));
            }""",
            [text, html],
        )

    def paste_match(self, match_id, text):
        self.field("Match id").fill(match_id)
        self.paste(text)
        self.press("Report match")

    def expect_column(self, column, values):
        """The first rows of a column of the grid that is in sight."""
        for number, value in enumerate(values, 1):
            expect(self.field(f"{column}, row {number}")).to_have_value(value)

    def open_match(self, match_id):
        self.open("Matches")
        self.field("Any match, by id").fill(match_id)
        self.press("Open match")
        expect(self.field("Player id, row 1")).to_be_focused()

    def row_of(self, player_id):
        """The number of a player's row in the grid that is in sight."""
        ids = self.page.locator('[data-column="player_id"]').filter(visible=True)
        return ids.evaluate_all("(inputs) => inputs.map((input) => input.value)").index(player_id) + 1

    def choose_file(self, content, name="results.csv"):
        data = content.encode() if isinstance(content, str) else content
        self.page.locator("#file").dispatch_event("click", {"cancelable": True})
        self.page.locator("#file").set_input_files({"name": name, "mimeType": "text/plain", "buffer": data})
