"""What an operator does in the console, by the labels that they would read."""

from playwright.sync_api import expect


class Operator:
    def __init__(self, page, key):
        self.page = page
        page.get_by_label("Admin key").fill(key)
        self.press("Sign in")
        expect(page.locator("#desk")).to_be_visible()

    def press(self, name):
        self.page.get_by_role("button", name=name, exact=True).click()

    def open(self, tab):
        self.page.get_by_role("tab", name=tab).click()

    def field(self, label):
        return self.page.get_by_label(label, exact=True).filter(visible=True)

    def confirm(self, verb, reason=""):
        dialog = self.page.get_by_role("dialog")
        dialog.get_by_label("Reason").fill(reason)
        dialog.get_by_role("button", name=verb, exact=True).click()

    def expect_told(self, text):
        expect(self.page.locator("#toast")).to_contain_text(text)

    def type_match(self, match_id, rows):
        """Each row maps column headings to what is typed under them."""
        self.open("Results")
        self.field("Match id").fill(match_id)
        for number, row in enumerate(rows, 1):
            for column, value in row.items():
                self.field(f"{column}, row {number}").fill(str(value))
        self.press("Report match")

    def paste(self, text, into="Player id, row 1"):
        self.field(into).evaluate(
            """(input, text) => {
              const clipboardData = new DataTransfer();
              clipboardData.setData("text", text);
              input.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true, cancelable: true }));
            }""",
            text,
        )

    def choose_file(self, content, name="results.csv"):
        data = content.encode() if isinstance(content, str) else content
        self.page.locator("#file").set_input_files([])
        self.page.locator("#file").set_input_files({"name": name, "mimeType": "text/plain", "buffer": data})
