import zipfile
from datetime import date, datetime, time, timedelta
from decimal import Decimal

import pytest
import xlsxwriter

from files.problems import BadFile

HEADER = ["Match ID", "Player ID", "Points", "Occurred at"]


@pytest.fixture
def book(tmp_path):
    return xlsxwriter.Workbook(tmp_path / "results.xlsx", {"default_date_format": "dd/mm/yyyy"})


def add(book, name, rows, top=0, left=0):
    sheet = book.add_worksheet(name)
    for index, row in enumerate([HEADER, *rows]):
        sheet.write_row(top + index, left, row)
    return sheet


def test_cells_are_read_as_the_sheet_shows_them(read, book):
    book.add_worksheet("Notes").write(0, 0, "Read me")
    book.add_worksheet("Empty")
    add(book, "Draft", [["x", "x", 1]]).hide()
    evening = datetime.fromisoformat("2024-02-01T18:30")
    add(book, "Results", [[1, "007", 0.1 + 0.2, evening], [], [date(2024, 2, 2), 12, "2,5", date(2024, 2, 2)]])
    book.close()
    rows = read(book.filename, rules={"decimals": 1, "timezone": "Europe/Paris"})
    assert rows == [
        {"match_id": "1", "player_id": "007", "points": Decimal("0.3"), "occurred_at": "2024-02-01T17:30:00Z"},
        {"match_id": "2024-02-02", "player_id": "12", "points": Decimal("2.5"), "occurred_at": "2024-02-01T23:00:00Z"},
    ]
    assert rows.notes == ["reading times without a zone in the board's, Europe/Paris"]


def test_a_merged_cell_stands_on_each_of_its_rows(read, book):
    sheet = add(book, "Results", [[None, "a", 1], [None, "b", 2], ["semi", "c", 3]], top=2, left=1)
    sheet.merge_range(3, 1, 4, 1, "final")
    book.close()
    assert read(book.filename).column("match_id") == ["final", "final", "semi"]


def test_several_sheets_of_results_need_a_choice(read, book):
    add(book, "Day 1", [["m1", "a", 1]])
    add(book, "Day 2", [["m2", "a", 1]])
    book.close()
    assert read(book.filename, sheet="Day 2").column("match_id") == ["m2"]
    with pytest.raises(BadFile, match=r"Day 1.*Day 2.*--sheet"):
        read(book.filename)
    with pytest.raises(BadFile, match="no sheet is named 'Day 3'"):
        read(book.filename, sheet="Day 3")


def test_cells_that_the_spreadsheet_has_spoilt_are_refused_by_row_number(read, book):
    sheet = add(book, "Results", [["m", 76561198000000001, 1], ["m", date(2024, 3, 4), 1], ["m", "c"]], top=3, left=2)
    sheet.write_formula(6, 4, "=1/0", value="#DIV/0!")
    book.close()
    with pytest.raises(BadFile, match=r'line 5: .*15 digits.*\nline 6: .*not text.*\nline 7: points "#DIV/0!"'):
        read(book.filename)


def test_an_open_document_sheet_is_read(read, tmp_path):
    cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'.format
    rows = (f"<table:table-row>{''.join(map(cell, row))}</table:table-row>" for row in (HEADER[:3], ["m", "007", 5]))
    with zipfile.ZipFile(tmp_path / "results.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr("content.xml", f'<table:table table:name="Results">{"".join(rows)}</table:table>')
    assert read(tmp_path / "results.ods") == [{"match_id": "m", "player_id": "007", "points": 5}]


def test_a_file_that_is_no_spreadsheet_is_refused(read):
    with pytest.raises(BadFile, match="cannot be opened"):
        read("match_id,player_id,points\n", "results.xlsx")


def test_time_cells_are_read_as_seconds(read, book):
    sheet = add(book, "Results", [["m", "a"], ["m", "b"]])
    sheet.write_datetime(1, 2, time(0, 1, 23, 456_000), book.add_format({"num_format": "mm:ss.000"}))
    sheet.write_datetime(2, 2, timedelta(hours=26, seconds=0.5), book.add_format({"num_format": "[h]:mm:ss.0"}))
    book.close()
    assert read(book.filename, rules={"decimals": 3}).column("points") == [Decimal("83.456"), Decimal("93600.5")]


@pytest.mark.parametrize("stored", [0, ""], ids=["a placeholder", "nothing"])
def test_a_formula_without_a_stored_value_is_refused_where_it_is_read(read, book, stored):
    book.add_worksheet("Notes").write_formula(1, 3, "=1+1", value=stored)
    sheet = add(book, "Results", [["m", "a"], ["m", "b"], ["m", "c", 0]], left=1)
    sheet.write_formula(1, 3, "=2+3", value=5)
    sheet.write_formula(2, 3, "=2+4", value=stored)
    sheet.write_formula(3, 6, "=2+5", value=stored)
    sheet.write_formula(4, 2, "=A1", value=stored)
    book.close()
    with pytest.raises(BadFile) as refused:
        read(book.filename)
    assert [str(problem).partition(";")[0] for problem in refused.value.problems] == [
        "line 3: points is a formula with no stored value",
        "line 5: player_id is a formula with no stored value",
    ]


def test_a_formula_that_was_calculated_as_zero_is_zero(read, book):
    book.calc_on_load = False  # as a spreadsheet program saves it
    add(book, "Results", [["m", "a", "=1-1"]])
    book.close()
    assert read(book.filename).column("points") == [0]


def test_an_open_document_formula_without_a_value_is_refused(read, tmp_path):
    cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'.format
    header = "".join(map(cell, ["player_id", "R1", "R2"]))
    row = cell("a") + cell("1") + '<table:table-cell table:formula="of:=1+1"/>'
    rows = f"<table:table-row>{header}</table:table-row><table:table-row>{row}</table:table-row>"
    urn = "urn:oasis:names:tc:opendocument:xmlns"
    namespaces = " ".join(f'xmlns:{name}="{urn}:{name}:1.0"' for name in ("table", "office", "text"))
    with zipfile.ZipFile(tmp_path / "results.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr("content.xml", f'<table:table {namespaces} table:name="Results">{rows}</table:table>')
    with pytest.raises(BadFile, match="line 2: R2 is a formula with no stored value"):
        read(tmp_path / "results.ods", layout={"matches": "R1:R2"})


def test_a_wide_sheet_may_head_its_matches_with_numbers_and_dates(read, book):
    sheet = book.add_worksheet()
    sheet.write_row(0, 0, ["Player ID", 1, date(2024, 2, 2)])
    sheet.write_row(1, 0, ["a", 3, 4])
    book.close()
    assert read(book.filename, layout={"matches": "1:2024-02-02"}).match_ids == ["1", "2024-02-02"]
