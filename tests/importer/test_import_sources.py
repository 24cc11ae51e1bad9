"""Workbooks, encodings and SQLite files."""

import datetime
import sqlite3
from contextlib import closing

import openpyxl
import pytest

from nextact.dialogue.errors import NextactError
from tests.importer.test_real_exports import imported
from tests.support.processes import run_json


@pytest.mark.parametrize(
    ("value", "number_format", "cell", "unit"),
    [
        (12, '0"%"', "12", "%"),
        (12, r"0\%", "12", "%"),
        (0.125, "0.0%", "12.5", "%"),
        (1.25, "0.0#", "1.25", None),
        (1.2e-5, "0.00E+00", "0.000012", None),
        (1.2e-5, "0.00", "0.000012", None),
        (69.48700000000001, "£0.00", "69.49", "£"),
        (1234.5, "#,##0.00 [$€-407]", "1234.50", "€"),
        (1.125, "General", "1.1250", None),
        (1, "hh:mm", "24:00", None),
        (1 + 8 / 1440, "[h]:mm", "24:08", None),
        (datetime.time(8), "h:mm AM/PM", "08:00", None),
        (datetime.date(2026, 3, 1), "dd/mm/yy", "2026-03-01", None),
        ("#N/A", "General", "", None),
        ("two_x000D_\nlines", "General", "two lines", None),
    ],
)
def test_a_workbooks_cell_is_read_as_it_is_meant(tmp_path, value, number_format, cell, unit):
    book = openpyxl.Workbook()
    book.active.append(["name", "shelf", "x", "price"])
    for row in range(2, 6):
        book.active.append([f"n{row}", "ab"[row % 2], value, 1.125 * row])
        book.active.cell(row, 3).number_format = number_format
    book.save(tmp_path / "things.xlsx")
    _, domain = imported(tmp_path / "things.xlsx", tmp_path)
    assert domain.catalogue.rows[0].get("x", "") == cell
    assert (domain.slots["x"].unit if cell else None) == unit


def test_a_number_that_a_file_holds_as_one_has_no_thousands_mark(tmp_path):
    (tmp_path / "fuels.json").write_text(
        '[{"name": "a", "price": 1.459}, {"name": "b", "price": 1.659}]'
    )
    _, domain = imported(tmp_path / "fuels.json", tmp_path)
    assert [row["price"] for row in domain.catalogue.rows] == ["1.4590", "1.6590"]


def test_an_error_in_a_workbook_is_no_header_and_no_row(tmp_path):
    book = openpyxl.Workbook()
    for row in [["name", "shelf"], ["a", "x"], ["#N/A", "#N/A"], ["b", "y"], ["c", "x"]]:
        book.active.append(row)
    book.save(tmp_path / "things.xlsx")
    _, domain = imported(tmp_path / "things.xlsx", tmp_path)
    assert [row["name"] for row in domain.catalogue.rows] == ["a", "b", "c"]


def test_an_assumed_encoding_is_said(tmp_path):
    path = tmp_path / "cheeses.csv"
    path.write_bytes("name,kind\n{},a\n{},b\n{},a\n".format("Сыр", "Хлеб", "Чай").encode("cp1251"))
    (note,) = imported(path, tmp_path)[0].notes
    assert "Windows-1252" in note
    assert "--encoding" in note
    assert imported(path, tmp_path, encoding="cp1251")[0].notes == []


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("text", ["name,price\nA,£4\nB,£5\n", "½ €,name,price\nx,A,£4\nx,B,£5\n"])
def test_a_short_table_of_prices_is_not_taken_for_another_encoding(tmp_path, text, encoding):
    (tmp_path / "things.csv").write_bytes(text.encode(encoding))
    assert imported(tmp_path / "things.csv", tmp_path)[1].slots["price"].unit == "£"


def test_a_formula_with_no_saved_value_is_named_unless_it_is_a_total(tmp_path):
    book = openpyxl.Workbook()
    for row in [["name", "cost", "price"], ["a", 1, 2], ["b", 2, 4], ["Total", "=SUM(B2:B3)"]]:
        book.active.append(row)
    book.save(tmp_path / "things.xlsx")
    assert len(imported(tmp_path / "things.xlsx", tmp_path)[1].catalogue.rows) == 2
    book.active["C3"] = "=B3*2"
    book.save(tmp_path / "things.xlsx")
    with pytest.raises(NextactError, match="cell C3 has a formula with no saved value"):
        imported(tmp_path / "things.xlsx", tmp_path)


def test_a_table_of_an_sqlite_file(tmp_path):
    path = tmp_path / "my shop?.db"
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("CREATE TABLE lamps (id, name, shade, price, stock, photo)")
        rows = [(n, f"L{n}", "ab"[n % 2], n + 0.5, n % 3, b"\x89PNG") for n in range(6)]
        database.executemany("INSERT INTO lamps VALUES (?, ?, ?, ?, ?, ?)", rows)
        database.execute('CREATE TABLE "odd ""one" (a, b)')
    before = path.read_bytes()
    with pytest.raises(NextactError, match="--table among 'lamps', 'odd \"one'"):
        imported(path, tmp_path)
    with pytest.raises(NextactError, match="no rows under the header"):
        imported(path, tmp_path, table='odd "one')
    made = run_json("domain", "init", path, "--table", "Lamps", "--out", tmp_path / "out")
    assert (made["name"], made["rows"], made["withheld"]) == ("lamps", 6, 2)
    report = run_json("domain", "check", tmp_path / "out")
    assert (report["rows"], report["withheld"], report["noun"]) == (6, 2, "lamp")
    assert set(report["search_slots"]) == {"shade", "price"}
    assert path.read_bytes() == before
    path.write_text("name,kind\n" * 50)
    with pytest.raises(NextactError, match="SQLite"):
        imported(path, tmp_path)


def test_a_cover_sheet_is_passed_over(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Prepared by", "Jo"])
    sheet = book.create_sheet("Rates")
    for row in (["name", "kind"], ["A", "x"], ["B", "y"], ["C", "x"]):
        sheet.append(row)
    book.save(tmp_path / "rates.xlsx")
    assert imported(tmp_path / "rates.xlsx", tmp_path)[0].rows == 3
