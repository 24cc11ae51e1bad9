"""`domain init` and `domain check`."""

import csv
import datetime
import io
import json

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nextact.dialogue.domain.catalogue import each_row
from nextact.dialogue.domain.checking import findings_of
from nextact.dialogue.domain.folders import load_path
from nextact.dialogue.domain.tables import as_spreadsheet_text, read_table
from nextact.dialogue.errors import NextactError
from nextact.importer.importer import import_table
from tests.conftest import Conversation, believed, serving
from tests.support.processes import run, run_json

HEADER = ["Cheese Name", "Milk", "Goes.With", "Price", "Post code", "Organic"]
ROWS = [
    [
        f"Crème n°{n}",
        ("cow", "goat", "ewe")[n % 3],
        ("pear; bread", "bread", "honey; pear", "bread; honey")[n % 4],
        f"{n * 3 + 4}.5",
        f"0{1000 + n % 3}",
        "yes" if n % 5 else "no",
    ]
    for n in range(20)
]


def text(rows=None, **dialect):
    buffer = io.StringIO()
    csv.writer(buffer, **dialect).writerows(rows or [HEADER, *ROWS])
    return buffer.getvalue()


def edited(column, change):
    return [HEADER, *([change(c) if i == column else c for i, c in enumerate(row)] for row in ROWS)]


def workbook(*sheets):
    book = openpyxl.Workbook()
    for title in sheets:
        sheet = book.create_sheet(title)
        sheet.append(["Our cheeses"])
        sheet.append([])
        sheet.append(HEADER)
        for name, milk, goes_with, price, postcode, organic in ROWS:
            sheet.append([name, milk, goes_with, float(price), int(postcode), organic == "yes"])
            sheet.cell(sheet.max_row, 5).number_format = "00000"
    buffer = io.BytesIO()
    book.save(buffer)
    return buffer.getvalue()


def objects():
    return [
        {
            "cheese": {"name": a},
            "milk": b,
            "goes with": c.split("; "),
            "price": float(d),
            "post code": e,
            "organic": f == "yes",
        }
        for a, b, c, d, e, f in ROWS
    ]


def imported(folder, content, suffix=".csv", **options):
    source = folder / f"cheeses{suffix}"
    source.write_bytes(content if isinstance(content, bytes) else content.encode())
    (domain,) = load_path(
        import_table(source, folder / "out", overwrite=True, **options).domain_file
    )
    return domain


def shape(domain):
    return domain.search_slots, domain.info_slots, domain.catalogue.facets, domain.catalogue.rows


def test_a_clean_table(tmp_path):
    domain = imported(tmp_path, text())
    assert (domain.name, domain.noun) == ("cheeses", "cheese")
    assert set(domain.search_slots) == {"milk", "goes_with", "price", "organic"}
    assert domain.info_slots == ("name", "post_code")
    assert domain.slots["price"].values == ("low", "medium", "high")
    first = domain.catalogue.rows[0]
    assert (first["name"], first["post_code"], first["price"]) == ("Crème n°0", "01000", "4.5")
    with_pear = [n for n, row in enumerate(ROWS) if "pear" in row[2]]
    assert list(each_row(domain.catalogue.matching({"goes_with": "pear"}))) == with_pear
    assert list(each_row(domain.catalogue.matching({"price": "low"}))) == list(range(6))


SAVED = {
    "semicolons and decimal commas": (
        text(edited(3, lambda c: c.replace(".", ",")), delimiter=";"),
        ".csv",
    ),
    "tabs": (text(delimiter="\t"), ".tsv"),
    "all quoted": (text(quoting=csv.QUOTE_ALL), ".CSV"),
    "byte-order mark": (text().encode("utf-8-sig"), ".csv"),
    "UTF-16": (text(delimiter="\t").encode("utf-16"), ".txt"),
    "Windows-1252": (text().encode("cp1252"), ".csv"),
    "title and empty rows": (
        text([["Our cheeses, 2026", "", ""], [], HEADER, *ROWS[:5], [""] * 6, *ROWS[5:]]),
        ".csv",
    ),
    "total": (text([HEADER, *ROWS, ["Total", "", "", "660", "", ""]]), ".csv"),
    "units": (text([HEADER, ["", "", "", "EUR/kg", "", ""], *ROWS]), ".csv"),
    "exponents": (text(edited(3, lambda c: f"{float(c):.3E}")), ".csv"),
    "one stray decimal comma": (text().replace("7.5", '"7,5"', 1), ".csv"),
    "wide digits": (text().replace("7.5", "\uff17.5", 1), ".csv"),
    "notes around it": (
        text(
            [
                ["Updated:", "2026-01-01", "by", "A. N.", "Other", ""],
                HEADER,
                *ROWS,
                ["Average", "", "", "33", "", ""],
                ["Source: our books", "", "", "", "", ""],
            ]
        ),
        ".csv",
    ),
    "repeated header": (text([HEADER, *ROWS[:9], HEADER, *ROWS[9:]]), ".csv"),
    "empty columns": (text([["", *row, ""] for row in [HEADER, *ROWS]]), ".csv"),
    "case and spaces": (text().replace("Milk", " MILK ").replace(",goat,", ", Goat ,", 2), ".csv"),
    "lists with commas": (text(edited(2, lambda c: c.replace(";", ","))), ".csv"),
    "lists as literals": (text(edited(2, lambda c: str(c.split("; ")))), ".csv"),
    "workbook": (workbook("stock"), ".xlsx"),
    "nested JSON": (json.dumps(objects()), ".json"),
    "wrapped JSON": (json.dumps({"count": 20, "items": objects()}), ".json"),
}


@pytest.mark.parametrize("way", SAVED)
def test_a_table_as_people_save_it_gives_the_same_domain(tmp_path, way):
    assert shape(imported(tmp_path, *SAVED[way])) == shape(imported(tmp_path, text()))


REFUSED = {
    "no header": (text(ROWS), ".csv", "line 1 looks like data"),
    "no rows": (text([HEADER]), ".csv", "no rows under the header"),
    "empty": ("", ".csv", "no table"),
    "extra cell": (
        text([HEADER, *ROWS[:3], [*ROWS[3], "x"], *ROWS[4:]]),
        ".csv",
        "line 5 has more cells",
    ),
    "open quote": (text().replace("Crème n°7", '"Crème'), ".csv", "quotation marks from line 9"),
    "two decimal marks": (
        text().replace("7.5", '"7,5"', 1).replace("10.5", "1.050"),
        ".csv",
        "--decimal point",
    ),
    "two sheets": (workbook("spring", "autumn"), ".xlsx", "--sheet among 'spring', 'autumn'"),
    "no workbook": (text(), ".xlsx", "not an xlsx"),
    "old Excel": (text(), ".xls", "save it as .xlsx"),
    "bad JSON": ("[{", ".json", "not valid JSON"),
    "no objects": ("[1, 2]", ".json", "array of objects"),
    "nothing to search by": (
        text([["a", "b"], *([f"x{n}", f"y{n}"] for n in range(9))]),
        ".csv",
        "--search",
    ),
    "201 columns": (text([[f"c{n}" for n in range(201)]] * 2), ".csv", "200 columns"),
    "500,001 rows": ("a,b\n" + "x,y\n" * 500_001, ".csv", "500,000 rows"),
}


@pytest.mark.parametrize("case", REFUSED)
def test_what_cannot_be_read_names_its_cause_and_writes_nothing(tmp_path, case):
    content, suffix, message = REFUSED[case]
    with pytest.raises(NextactError, match=message):
        imported(tmp_path, content, suffix)
    assert not (tmp_path / "out").exists()


def test_options_overrule_the_proposal(tmp_path):
    domain = imported(
        tmp_path, workbook("a", "b"), ".xlsx", sheet="B", search=["post code"], name_column="milk"
    )
    assert (domain.search_slots, domain.catalogue.rows[0]["name"]) == (("post_code",), "cow")
    assert domain.slots["post_code"].values == ("01000", "01001", "01002")
    with pytest.raises(NextactError, match="Did you mean 'milk'"):
        imported(tmp_path, text(), search=["mlk"])
    russian = text(edited(0, lambda c: "Сыр " + c[-1])).encode("cp1251")
    assert imported(tmp_path, russian, encoding="cp1251").catalogue.rows[0]["name"] == "Сыр 0"


@pytest.mark.parametrize("cell", ["#DIV/0!", "#N/A", "NA", "n/a", "-"])
def test_a_cell_without_a_value_is_in_no_range(tmp_path, cell):
    domain = imported(tmp_path, text().replace("4.5", cell, 1))
    assert domain.catalogue.facets["price"][:2] == [(), ("low",)]


def column_of(folder, header, cells):
    """One column, imported beside a name and a slot to search by."""
    rows = [[f"n{number}", "ab"[number // 7 % 2], cell] for number, cell in enumerate(cells)]
    return imported(folder, text([["name", "kind", header], *rows]))


@pytest.mark.parametrize(
    ("cells", "said"),
    [
        (
            [f"{n} €" for n in (700, 800, 850, 900, 951, "1.106", "1.200", "1.500", "2.100,50")],
            2000,
        ),
        ([f"${n:,}" for n in range(700, 1600, 100)], "$1,500"),
        ([f"£{n}k" for n in range(6, 15)], 14000),
        ([f"USD {n}" for n in range(6, 15)], 14),
    ],
)
def test_the_dearest_row_is_in_the_highest_range(tmp_path, cells, said):
    domain = column_of(tmp_path, "price", cells)
    facets = domain.catalogue.facets["price"]
    assert (facets[0], facets[-1]) == (("low",), ("high",))
    assert domain.slots["price"].vocabulary.find(str(said)) == "high"


@pytest.mark.parametrize(
    ("header", "cells", "slot", "said", "value"),
    [
        ("Street parking", ["Y", "N"], "street_parking", "true", "yes"),
        ("Heat index", ["1", "2", "3"], "heat_index", "2", "2"),
        ("किस्म", ["x", "y", "z"], "किस्म", "x", "x"),
        ("Storage", ["128GB", "128 GB", "128 GB", "64 GB"], "storage", "128GB", "128"),
        ("Edition", ["2nd Ed", "2 nd ed", "2nd Ed", "first"], "edition", "2nd ed", "2nd Ed"),
    ],
)
def test_plain_columns_become_search_slots(tmp_path, header, cells, slot, said, value):
    domain = column_of(tmp_path, header, cells * 6)
    assert domain.slots[slot].vocabulary.find(said) == value


def test_workbook_cells_are_read_as_they_are_shown(tmp_path):
    book = openpyxl.Workbook()
    sheet = book.active
    sheet.append(["name", "shelf", "price", "discount", "opens"])
    for number in range(6):
        sheet.append([f"n{number}", "ab"[number // 3], 69.48700000000001, 0.1, datetime.time(8)])
        sheet.cell(number + 2, 3).number_format = "£0.00"
        sheet.cell(number + 2, 4).number_format = "0%"
    sheet.merge_cells("B2:B4")
    book.save(buffer := io.BytesIO())
    row = imported(tmp_path, buffer.getvalue(), ".xlsx").catalogue.rows[2]
    assert row == {
        "name": "n2",
        "shelf": "a",
        "price": "69.49",
        "discount": "10",
        "opens": "08:00",
    }


def test_a_search_column_without_values_is_refused(tmp_path):
    with pytest.raises(NextactError, match="holds no values"):
        imported(tmp_path, text(edited(1, lambda _: "-")), search=["milk"])


def test_rows_without_a_name_column_are_numbered(tmp_path):
    domain = imported(tmp_path, text([row[1:] for row in [HEADER, *ROWS]]))
    assert [row["name"] for row in domain.catalogue.rows[:2]] == ["cheese 1", "cheese 2"]


@given(st.text(alphabet="=+-@'1.a(", min_size=1, max_size=5))
def test_a_cell_is_no_formula_in_the_catalogue_and_reads_back_whole(tmp_path_factory, cell):
    path, written = tmp_path_factory.getbasetemp() / "cells.csv", as_spreadsheet_text(cell)
    assert written[0] not in "=+@"
    assert written[0] != "-" or set(written[1:]) <= set("1.")
    path.write_text(text([["a", "b"], ["x", written]]))
    assert read_table(path, ["a", "b"]) == [{"a": "x", "b": cell}]


def test_lists_and_ranges_in_a_dialogue(tmp_path):
    imported(tmp_path, text())
    chat = Conversation(serving(tmp_path / "out"))
    slots = {"goes_with": "bread", "price": "low", "milk": "cow", "organic": False}
    offer = chat.send(belief={"cheeses": {"slots": slots}})
    assert believed(offer, "cheeses")["price"] == {"low": 1}
    assert 'goes_with="bread"' in offer["act_string"]
    answer = chat.send(belief={"cheeses": {"slots": slots, "requested": ["price", "goes_with"]}})
    assert answer["text"] == "Crème n°0 has pear and bread as the goes with. Its price is 4.5."


def test_check_names_the_row_and_column_of_each_mistake(tmp_path):
    rows = [list(row) for row in ROWS]
    rows[3][0], rows[4][1], rows[6][2], rows[8][3] = rows[0][0], "", "honney", "ask us"
    findings = findings_of(imported(tmp_path, text([HEADER, *rows])))
    assert {(each["code"], each["row"], each["column"]) for each in findings} == {
        ("repeated_name", 4, "name"),
        ("empty_cells", 5, "milk"),
        ("possible_typo", 7, "goes_with"),
        ("outside_ranges", 9, "price"),
    }


USELESS = {
    "withhold all 4 rows": '[search.colour]\n[rules]\nonly = ["colour=blue"]',
    "no wish tells 4 of its 4 rows apart": "[search.shelf]",
    "3 of its 4 rows have no value": "[search.offer]",
    "only by pictures": "[search.photo]",
}


def hand_written(folder, body):
    (folder / "mugs.csv").write_text(
        "name,colour,shelf,offer,photo,stock\n"
        "A,red,top,x,a.png,0\nB,red,top,,a.png,1\nC,white,top,,b.png,1\nB,white,top,,b.png,1\n"
    )
    (folder / "mugs.domain.toml").write_text(f'format = 2\ncatalogue = "mugs.csv"\n{body}\n')
    return load_path(folder / "mugs")[0]


@pytest.mark.parametrize("cause", USELESS)
def test_check_says_when_a_domain_is_useless(tmp_path, cause):
    first = findings_of(hand_written(tmp_path, USELESS[cause]))[0]
    assert (first["code"], cause in first["detail"]) == ("useless", True)


def test_check_mentions_withheld_rows_and_links(tea_folder):
    links = 'suggest = ["plates.colour", "teas.colour", "teas.hue"]'
    hand_written(tea_folder, f'[search.colour]\n{links}\n[rules]\nonly = ["stock>0"]')
    said = run("domain", "check", tea_folder).stdout
    assert "mugs: 4 rows, of which 1 withheld" in said
    assert "mugs.csv, row 4, column name" in said
    assert (said.count("idle"), "plates.colour, which is not loaded" in said) == (1, True)
    assert "teas has no 'hue'" in said
    assert "useless" not in said


def test_the_commands_add_to_a_folder_and_overwrite_nothing(tmp_path, tea_folder):
    (tmp_path / "cheeses.csv").write_text(text())
    command = ["domain", "init", tmp_path / "cheeses.csv", "--out", tea_folder]
    assert "its header says so" in run(*command).stdout
    assert "--overwrite" in run(*command).stderr
    assert "--name" in run(*command, "--name", "../up").stderr
    report = run_json("domain", "check", tea_folder / "cheeses")
    assert (report["rows"], report["search_slots"]["milk"], report["warnings"]) == (20, 3, [])
    assert "teas.csv, row 4, column name" in run("domain", "check", tea_folder).stdout


@pytest.mark.parametrize(
    ("file", "rows", "searched"),
    [
        ("catalogues/wines.csv", 100, {"type", "country", "grapes", "abv"}),
        ("catalogues/coffee.csv", 1311, {"country_of_origin", "processing_method"}),
        (
            "multiwoz/hotel_db.json",
            33,
            {"area", "stars", "pricerange", "type", "parking"},
        ),
        ("multiwoz/restaurant_db.json", 110, {"area", "food", "pricerange"}),
    ],
)
def test_real_tables_import_with_no_options(shared, tmp_path, file, rows, searched):
    (domain,) = load_path(import_table(shared / file, tmp_path).domain_file)
    assert len(domain.catalogue.rows) == rows
    assert searched <= set(domain.search_slots)
