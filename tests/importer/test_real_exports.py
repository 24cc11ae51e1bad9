"""Shop exports, menus, timetables and order forms."""

import csv
import io
import tomllib
from pathlib import Path

import pytest

from nextact import Manager
from nextact.dialogue.domain.catalogue import each_row
from nextact.dialogue.domain.checking import findings_of
from nextact.dialogue.domain.folders import load_path
from nextact.dialogue.errors import NextactError
from nextact.importer.importer import import_table

EXPORTS = Path(__file__).parent / "exports"
EXPECTED = tomllib.loads((EXPORTS / "expected.toml").read_text("utf-8"))


def saved_again(name, folder, separator=None, case=str, ending="\n"):
    raw = (EXPORTS / f"{name}.csv").read_bytes()
    text = raw.decode("cp1252" if name == "order_form" else "utf-8-sig")
    own = ";" if ";" in text.splitlines()[0] else ","
    rows = csv.reader(io.StringIO(case(text), newline=""), delimiter=own)
    path = folder / f"{name}.csv"
    csv.writer(buffer := io.StringIO(), delimiter=separator or own).writerows(rows)
    path.write_bytes(buffer.getvalue().replace("\r\n", ending).encode())
    return path


def imported(source, folder, **options):
    made = import_table(source, folder / "out", overwrite=True, **options)
    return made, load_path(made.domain_file)[0]


def from_text(folder, text, **options):
    (folder / "things.csv").write_text(text)
    return imported(folder / "things.csv", folder, **options)


WAYS = {
    "as it is": None,
    "commas and small letters": {"separator": ",", "ending": "\r\n", "case": str.lower},
    "semicolons": {"separator": ";", "ending": "\r"},
    "bars and capitals": {"separator": "|", "case": str.upper},
}


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("name", EXPECTED)
def test_an_export_gives_its_rows_however_it_is_saved(tmp_path, name, way):
    source = saved_again(name, tmp_path, **WAYS[way]) if WAYS[way] else EXPORTS / f"{name}.csv"
    made, domain = imported(source, tmp_path)
    count, noun, searched, offered = EXPECTED[name].values()
    expected = offered.lower().splitlines()
    assert (made.rows, domain.noun) == (count, noun)
    assert set(domain.search_slots) == set(searched.split())
    assert made.withheld == domain.withheld == count - len(expected)
    slots = ["name", *searched.split()]
    rows = ["; ".join(row[s] for s in slots).strip().lower() for row in domain.catalogue.rows]
    assert rows == expected
    assert "useless" not in [finding["code"] for finding in findings_of(domain)]
    spoken = " ".join(row[slot] for row in domain.catalogue.rows for slot in domain.slots).lower()
    assert not any(mark in spoken for mark in ("http", ".jpg", ".png", "<p>", "p00", "t-101"))


def test_types_units_and_paths(tmp_path):
    def slot(file, name):
        found = imported(EXPORTS / f"{file}.csv", tmp_path)[1].slots[name]
        return found.type, found.unit

    assert slot("currency", "preco") == ("number", "R$")
    assert slot("order_form", "preis") == ("number", "€")
    assert slot("timetable", "start") == ("time", None)
    assert slot("timetable", "length") == ("number", "min")
    catalogue = imported(EXPORTS / "parents.csv", tmp_path)[1].catalogue
    assert list(each_row(catalogue.matching({"categories": "Tools"}))) == [0, 1]
    assert list(each_row(catalogue.matching({"categories": "Garden"}))) == [0, 1, 2, 3, 6, 7, 8]
    assert imported(EXPORTS / "order_form.csv", tmp_path)[1].catalogue.rows[0]["art_nr"] == "001"


@pytest.mark.parametrize(
    ("file", "wishes", "name", "cell", "matches"),
    [
        ("variants", ["inform(type=plate)", "prefer(price=lowest)"], "Side Plate", "White", 4),
        ("parents", ["inform(categories=tools)", "prefer(price=lowest)"], "Trowel", "9", 2),
        ("parents", ["inform(size=large)"], "Work Gloves - Large", "13", 1),
        (
            "sections",
            ["inform(category=blancos)", "prefer(precio=lowest)"],
            "Brisa Fina",
            "15.00",
            3,
        ),
        ("currency", ["inform(categoria=lanches,preco<25)"], "X-Horta", "21.00", 2),
        ("sizes", ["inform(item=funghi,size=large)"], "Funghi", "11.50", 1),
        ("two_part", ["inform(category=mains,subcategory=vegetarian)"], "Dal Tadka", "13.00", 2),
        ("day_ranges", ['inform(days=wednesday,from="port ash")'], "F1", "07:00", 2),
        ("day_ranges", ['inform(days=sunday,from="port ash")'], "F3", "14:00", 2),
        ("timetable", ['inform(day=monday,start>"6 PM")'], "Slow Yoga", "19:45", 1),
    ],
)
def test_a_caller_gets_the_right_row(tmp_path, file, wishes, name, cell, matches):
    imported(EXPORTS / f"{file}.csv", tmp_path)
    session = Manager(tmp_path / "out").session()
    reply = session.act(user_acts=[{"act": wishes}])
    for _ in range(4):
        if reply.act.type == "request":
            reply = session.act(user_acts=[{"act": f"inform({reply.act.items[0].slot}=dontcare)"}])
    assert (reply.entity["name"], reply.matches) == (name, matches)
    assert cell in reply.entity.values()


@pytest.mark.parametrize(
    ("file", "text", "name", "cell"),
    [
        ("parents", "the cheapest tool", "Trowel", "9"),
        ("sizes", "a large Funghi", "Funghi", "11.50"),
        ("two_part", "the cheapest vegetarian main", "Dal Tadka", "13.00"),
        ("gym_bookings", "monday after 6 pm", "Yoga", "20:00"),
        ("bus", "the cheapest from Oxley to Marden leaving after 8 am", "X1", "11:15"),
    ],
)
def test_a_caller_gets_the_right_row_in_words(tmp_path, file, text, name, cell):
    imported(EXPORTS / f"{file}.csv", tmp_path)
    reply = Manager(tmp_path / "out").session().act(text=text)
    assert (reply.entity["name"], reply.warnings) == (name, [])
    assert cell in reply.entity.values()


def test_a_size_that_is_not_sold_is_not_offered(tmp_path):
    imported(EXPORTS / "sizes.csv", tmp_path)
    reply = Manager(tmp_path / "out").session().act(text="a large mocha")
    assert (reply.entity, reply.act_string) == (None, 'inform(name=none,item="Mocha",size="Large")')


def test_a_review_of_a_diarys_slot_says_who_and_when(tmp_path):
    made, _ = imported(EXPORTS / "appointments.csv", tmp_path)
    with made.domain_file.open("a") as file:
        file.write("[transaction.book]\n")
    session = Manager(tmp_path / "out").session()
    wish = 'inform(service=cut,stylist=theo,date="2031-03-04",start="14:00")'
    session.act(user_acts=[{"act": wish}], now="2031-03-01T09:00:00Z")
    review = session.act(user_acts=[{"act": "begin(book)"}], now="2031-03-01T09:00:00Z")
    assert review.act.type == "review"
    assert all(part in review.text for part in ("Theo", "4 March", "2 pm"))


def test_a_diarys_clients_are_left_out(tmp_path):
    imported(EXPORTS / "dentist_diary.csv", tmp_path)
    written = "".join(path.read_text() for path in (tmp_path / "out").iterdir())
    assert not any(part in written for part in ("Invented", "900123", "nervous"))


def test_a_timetables_headers_are_said_as_nouns(tmp_path):
    slots = imported(EXPORTS / "bus.csv", tmp_path)[1].slots
    labels = [slots[name].label for name in ("from", "to", "departs")]
    assert labels == ["origin", "destination", "departure time"]


def test_an_end_that_is_a_place_is_still_searched(tmp_path):
    text = "name,start,end\nA,Oxley,Ash\nB,Oxley,Hull\nC,Bath,Ash\nD,Bath,Hull\n"
    assert set(from_text(tmp_path, text)[1].search_slots) == {"start", "end"}


def test_a_german_shops_flags_are_not_spoken(tmp_path):
    domain = imported(EXPORTS / "wc-product-export-de.csv", tmp_path)[1]
    assert domain.info_slots == (
        "name",
        "bestand",
        "kurzbeschreibung",
        "beschreibung",
        "gewicht_kg",
    )


def with_column(folder, header, cells, **options):
    rows = [[f"n{number}", "ab"[number % 2], cell] for number, cell in enumerate(cells)]
    csv.writer(text := io.StringIO()).writerows([["name", "kind", header], *rows])
    return from_text(folder, text.getvalue(), **options)


@pytest.mark.parametrize(
    ("header", "cells", "kind", "unit", "clean"),
    [
        ("Rating", ["4.5/5", "3/5", "5 / 5"], "number", "/5", ["4.5", "3", "5"]),
        ("Preis", ["12.-", "CHF 1'200.50", "9.50"], "number", "CHF", ["12", "1200.50", "9.50"]),
        ("Rate", ["Rs. 120/-", "Rs. 1,20,000", "Rs 80"], "number", "Rs", ["120", "120000", "80"]),
        (
            "Harga",
            ["Rp 25.000", "Rp 8.500", "Rp 1.250.000"],
            "number",
            "Rp",
            ["25000", "8500", "1250000"],
        ),
        ("値段", ["1,200円", "800円", "950円"], "number", "円", ["1200", "800", "950"]),
        ("Volume", ["75 cl", "1,5 l", "375 ml"], "number", "ml", ["750", "1500", "375"]),
        ("Duration", ["1h15", "45 mins", "2 hours"], "number", "min", ["75", "45", "120"]),
        ("Length", ["1:30", "0:45", "1:00"], "number", "min", ["90", "45", "60"]),
        ("Heure", ["9h", "18h30", "12h15"], "time", None, ["09:00", "18:30", "12:15"]),
        ("Starts", ["12 am", "noon", "7.30 p.m."], "time", None, ["00:00", "12:00", "19:30"]),
        ("Time", ["0.75", "0.3125", "0.5"], "time", None, ["18:00", "07:30", "12:00"]),
        (
            "Date",
            ["46082", "46083", "46082"],
            "date",
            None,
            ["2026-03-01", "2026-03-02", "2026-03-01"],
        ),
        ("Date", ["03/04/2026", "25/04/2026", ""], "date", None, ["2026-04-03", "2026-04-25", ""]),
        ("Date", ["3/4/26", "4/25/26", ""], "date", None, ["2026-03-04", "2026-04-25", ""]),
        ("Datum", ["3.4.2026", "1.2.2026", ""], "date", None, ["2026-04-03", "2026-02-01", ""]),
        ("Departs", ["0715", "1630", "2400"], "time", None, ["07:15", "16:30", "24:00"]),
        ("From", ["1905", "1910", "2005"], "number", None, ["1905", "1910", "2005"]),
        ("Room", ["Rm 1", "Rm 2", "Rm 1"], "choice", None, ["Rm 1", "Rm 2", "Rm 1"]),
        ("Weight", ["2 kg", "3 lbs", "2 kg"], "choice", None, ["2 kg", "3 lbs", "2 kg"]),
        ("Price", ["$5", "€6", "$7"], "choice", None, ["$5", "€6", "$7"]),
        ("Version", ["1.2.3", "1.10.0", "2.0.1"], "choice", None, ["1.2.3", "1.10.0", "2.0.1"]),
    ],
)
def test_quantities_are_written_clean(tmp_path, header, cells, kind, unit, clean):
    _, domain = with_column(tmp_path, header, cells)
    slot = domain.slots[header.lower()]
    assert (slot.type, slot.unit) == (kind, unit)
    assert [row[slot.name] for row in domain.catalogue.rows] == clean


@pytest.mark.parametrize(
    ("header", "cells", "offered"),
    [
        ("Availability", ["In stock", "Low stock", "Not available", "Sold out"], [0, 1]),
        ("Available", ["x", "", "x", ""], [0, 2]),
        ("Sold out?", ["no", "yes", "no", ""], [0, 2, 3]),
        ("Disponible", ["Sí", "No", "sí", ""], [0, 2, 3]),
        ("Stock", ["3", "-1", "0", "12"], [0, 3]),
        ("Stock", ["0", "0", "0", "0"], [0, 1, 2, 3]),
        ("Stock", ["veal", "fish", "veal", "fish"], [0, 1, 2, 3]),
        ("Places left", ["3/12", "0/12", "12/12", "1/8"], [0, 2, 3]),
        ("Qty", ["3", "0", "8", "12"], [0, 2, 3]),
        ("Status", ["new", "used", "new", "used"], [0, 1, 2, 3]),
        ("Status", ["Scheduled", "Full", "Cancelled", "Scheduled"], [0, 3]),
        ("Is booked", ["0", "1", "0", "1"], [0, 2]),
        ("Parking", ["free", "reserved", "free", "paid"], [0, 1, 2, 3]),
        ("Filled", ["yes", "no", "yes", "no"], [0, 1, 2, 3]),
        ("Wifi", ["free", "unavailable", "free", "paid"], [0, 1, 2, 3]),
        ("Tags", ["new, sold out", "", "", ""], [1, 2, 3]),
    ],
)
def test_what_withholds_a_row(tmp_path, header, cells, offered):
    made, domain = with_column(tmp_path, header, cells)
    assert [row["name"] for row in domain.catalogue.rows] == [f"n{row}" for row in offered]
    assert made.withheld == domain.withheld


def test_a_stock_column_that_is_asked_for_makes_no_rule(tmp_path):
    _, domain = with_column(tmp_path, "In stock", ["yes", "no"] * 2, search=["in stock"])
    assert (domain.search_slots, domain.withheld) == (("in_stock",), 0)


def test_a_sale_with_dates_is_told_with_them_and_is_not_the_price(tmp_path):
    _, domain = from_text(
        tmp_path,
        "Name,Regular price,Sale price,Date sale price starts,Date sale price ends\n"
        "over,9,1,,2001-01-01 23:59:59\non,8,2,2001-01-01,2999-01-01\nlater,7,3,2999-01-01,\n"
        "for good,6,4,2001-01-01,\n",
    )
    assert [(row["price"], row["special_offer"]) for row in domain.catalogue.rows] == [
        ("9", ""),
        ("8", "2 from 2001-01-01 until 2999-01-01"),
        ("7", "3 from 2999-01-01"),
        ("4", ""),
    ]


@pytest.mark.parametrize(
    "cells",
    [
        ["1.050", "2.125", "3"],
        ["1.050", "950", "800"],
        ["1.050 €", "12 €", "9 €"],
        ["$1.050", "$2", "$3"],
        ["1.050", "4,50", "11.90"],
    ],
)
def test_a_number_that_reads_in_two_ways_is_refused_until_an_option_settles_it(tmp_path, cells):
    with pytest.raises(NextactError, match=r"1\.050 is ambiguous.*--decimal comma if it is 1050"):
        with_column(tmp_path, "price", cells)
    for mark, meant in {",": "1050", ".": "1.05"}.items():
        _, domain = with_column(tmp_path, "price", cells, decimal=mark)
        assert domain.catalogue.rows[0]["price"] == meant


def test_ambiguous_dates_name_the_option_that_settles_them(tmp_path):
    def column(header, cells, **options):
        made, domain = with_column(tmp_path, header, cells, **options)
        return [row[header] for row in domain.catalogue.rows], " ".join(made.notes)

    dates = ["03/04/2026", "05/04/2026", "03/04/2026"]
    cells, notes = column("date", dates)
    assert (cells, "--dates dmy or --dates mdy" in notes) == (dates, True)
    assert column("date", dates, dates="mdy")[0][0] == "2026-03-04"


def test_a_date_with_a_time_becomes_both(tmp_path):
    _, domain = with_column(tmp_path, "Start", ["2026-03-01 18:30", "2026-03-02T09:00"] * 2)
    row = domain.catalogue.rows[0]
    assert (row["start"], row["start_date"]) == ("18:30", "2026-03-01")
    assert {"start", "start_date"} <= set(domain.search_slots)


def test_a_row_that_has_only_a_name_is_no_heading(tmp_path):
    _, domain = from_text(tmp_path, "name,kind,price\nA,x,1\nBee,,\nC,y,2\nD,x,3\n")
    assert [row["name"] for row in domain.catalogue.rows] == ["A", "Bee", "C", "D"]
    text = "name,price\nSoups,\nLeek,4\nOf the day,\nPea,5\n,\nPies,\nFish,9\nPork,8\n"
    rows = from_text(tmp_path, text)[1].catalogue.rows
    assert [row["category"] for row in rows] == ["Soups"] * 3 + ["Pies"] * 2


@pytest.mark.parametrize(
    "text",
    [
        "wine,bin,price\nReds,bin,price\nA,1,5\nB,2,6\nWhites,,price\nC,,7\nD,4,8\n",
        "wine,bin,price\nReds,Reds,Reds\nA,1,5\nB,2,6\nWhites,Whites,Whites\nC,3,7\nD,4,8\n",
        "wine,glass,sum\nReds,,0\nA,1,0\nB,2,0\nWhites,,0\nC,3,0\nD,4,0\n",
        "Reds\nBy: us\nwine,glass\nA,1\nB,2\nWhites\nwine,glass\nC,3\nD,4\nPrices net,\n",
        "category,wine,glass\nReds,,\n,A,1\n,B,2\nWhites,,\n,C,3\n,D,4\n",
        "category,wine,glass\nReds,A,1\n,B,2\nWhites,C,3\n,D,4\n",
    ],
)
def test_headings_in_other_shapes(tmp_path, text):
    rows = from_text(tmp_path, text)[1].catalogue.rows
    assert [row["name"] for row in rows] == list("ABCD")
    assert [row["category"] for row in rows] == ["Reds", "Reds", "Whites", "Whites"]


@pytest.mark.parametrize(("header", "searched"), [("Route", "route"), ("Name", "title")])
def test_a_timetables_first_text_names_its_rows_and_is_searched(tmp_path, header, searched):
    rows = "".join(f"{n % 2 + 1},Sat,{'XY'[n % 2]} line,{n + 7}:00\n" for n in range(9))
    _, domain = from_text(tmp_path, f"S.No,Day,{header},Departs\n{rows}")
    assert (domain.catalogue.rows[1]["name"], domain.info_slots) == ("Y line", ("name", "day"))
    assert set(domain.search_slots) == {searched, "departs"}


def test_a_menu_with_no_header_is_refused(tmp_path):
    with pytest.raises(NextactError, match="line 1 looks like data"):
        from_text(tmp_path, "Leek;Soup;R$ 4,00\nPea;Soup;R$ 5,00\nFish;Pie;R$ 9,00\n")


def test_of_two_columns_that_nearly_agree_one_is_searched(tmp_path):
    rows = [
        f"n{n},{'abc'[n % 3] * 4},{'ABC'[n % 3] if n else 'B'},{n + 10},{(n + 10) * 1.2:.2f}\n"
        for n in range(30)
    ]
    _, domain = from_text(tmp_path, "name,land,mark,price net,price gross\n" + "".join(rows))
    assert domain.search_slots == ("land", "price_gross")


@pytest.mark.parametrize("cell", ['"Big" one', '"Open', '12" plate'])
def test_stray_quotes_between_tabs_are_text(tmp_path, cell):
    text = f'name\tkind\n{cell}\ta\nplain\tb\n7"\ta\nlast\tb\n'
    names = [row["name"] for row in from_text(tmp_path, text)[1].catalogue.rows]
    assert names == [cell, "plain", '7"', "last"]


def test_ticks_and_a_databases_flags_are_a_yes_and_a_no(tmp_path):
    for cells in (["✓", "", "✓", "-"], ["t", "f", "t", "f"]):
        _, domain = with_column(tmp_path, "Dogs", cells)
        assert [row["dogs"] for row in domain.catalogue.rows] == ["yes", "no", "yes", "no"]


def test_a_feeds_sale_with_a_period_is_not_the_price(tmp_path):
    text = "name,price,sale_price,sale_price_effective_date\n"
    text += "over,9,1,2001-01-01T00:00Z/2001-02-01T00:00Z\nfor good,6,4,\n"
    assert [row["price"] for row in from_text(tmp_path, text)[1].catalogue.rows] == ["9", "4"]


def test_what_the_business_paid_is_never_told_and_how_much_is_the_price(tmp_path):
    assert not {"our_cost", "margin"} & {*imported(EXPORTS / "plants.csv", tmp_path)[1].slots}
    imported(EXPORTS / "tool_hire.csv", tmp_path)
    session = Manager(tmp_path / "out").session(domains=["tool_hire"])
    assert "is $85" in session.act(text="how much is the Turf Cutter").text


@pytest.mark.parametrize(
    ("sizes", "words", "price"),
    [
        ("750 ml,5 l", "the cheapest in 5 l", "40"),
        ("750 ml,5 l", "the cheapest with at least 2 litres", "40"),
        ("A5,A3", "the cheapest A3", "40"),
    ],
)
def test_a_size_is_found_in_any_unit_or_by_its_code(tmp_path, sizes, words, price):
    from_text(tmp_path, f"name,{sizes}\nOne,£9,£50\nTwo,£12,£40\n")
    assert Manager(tmp_path / "out").session().act(text=words).entity["price"] == price


@pytest.mark.parametrize("words", ["living", "the cheapest living item"])
def test_a_category_is_heard_whatever_else_its_word_may_mean(tmp_path, words):
    from_text(tmp_path, "name,category,price\nPan,/kitchen,5\nRug,/living,9\nPot,/kitchen,7\n")
    assert Manager(tmp_path / "out").session().act(text=words).entity["name"] == "Rug"
