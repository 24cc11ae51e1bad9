import pytest

from nextact.dialogue.domain.checking import findings_of
from nextact.dialogue.domain.folders import load_domains, load_path
from nextact.dialogue.domain.wishes import Bound, Condition, Order
from nextact.dialogue.errors import NextactError, Warnings
from tests.conftest import Conversation, serving

TABLE = """name,town,Rate per night,size,rating,rooms_left,Published,status
Anchor,Málaga,£90.00,12,4.1,2,TRUE,live
Bell,Köln,£20.00,35,,1,yes,
Crown,Köln,£120,18,4.8,0,TRUE,live
Dove,Bath,POA,9.50,4.8,3,TRUE,live
Eagle,Hull,£20,22,3,5,FALSE,live
Fox,Köln,£75.50,40,4.1,,TRUE,Draft
"""
FILE = """format = 2
noun = "inn"
catalogue = "inns.csv"
[search.town]
required = true
suggest = ["trains.destination"]
[search.rate]
column = "Rate per night"
type = "number"
means = "<="
unit = "£"
[search.size]
ranges = { small = 15, large = inf }
"""
BOOKING = """
[detail.arrival]
type = "date"
min = 2026-03-01
not_before = "trains.date"
[detail.nights]
type = "integer"
min = 1
max = 14
default = 1
[detail.mobile]
type = "phone"
[detail.email]
type = "email"
private = true
[transaction.book]
needs = ["arrival", "nights", ["mobile", "email"]]
gives = ["reference"]
allows = ["cancel"]
"""


@pytest.fixture
def inns(tmp_path):
    def load(more="", file=FILE):
        (tmp_path / "inns.csv").write_text(TABLE)
        (tmp_path / "inns.domain.toml").write_text(file + more)
        return load_domains([tmp_path])["inns"]

    return load


def initials(domain):
    return "".join(row["name"][0] for row in domain.catalogue.rows)


def test_a_typed_slot_is_canonical_and_its_cells_stay_as_written(inns):
    domain, warnings = inns(), Warnings()
    rate, catalogue = domain.slots["rate"], domain.catalogue
    assert (rate.type, rate.means, rate.unit, rate.is_ordered) == ("number", "<=", "£", True)
    assert rate.values == ("20", "75.5", "90", "120")
    assert (catalogue.facets["rate"][1], catalogue.rows[1]["rate"]) == (("20",), "£20.00")
    assert (catalogue.facets["rate"][3], catalogue.spoken_values(3, "rate")) == ((), ("POA",))
    assert [domain.read_value(rate, t, warnings) for t in ("£20.0", "33.30")] == ["20", "33.3"]
    assert not warnings.found
    assert domain.read_value(rate, "<20", warnings) == "<20"
    assert warnings.found[0]["code"] == "unknown_value"


@pytest.mark.parametrize(
    ("rules", "expected"),
    [
        ('only = ["rooms_left>0"]', "ABDE"),
        ('only = ["published = true"]', "ABCDF"),
        ('only = ["status!=draft"]', "ABCDE"),
        ("only = ['status!=\"\"']", "ACDEF"),
        ('only = ["town=koln", "Rate per night<=£100"]', "BF"),
        ('only = ["rate=20"]', "BE"),
        ('only = ["size=small"]', "AD"),
        ('only = ["size=12"]', "A"),
        ('only = ["size>=22"]', "BEF"),
        ('order = "-rating"', "CDAFEB"),
        ('order = "rate"', "BEFACD"),
        ('order = "-size"\nonly = ["rooms_left>0"]', "BEAD"),
    ],
)
def test_rows_are_withheld_and_sorted_as_they_load(inns, rules, expected):
    domain = inns(f"[rules]\n{rules}")
    assert initials(domain) == expected
    assert (domain.summary()["rows"], domain.withheld) == (len(expected), 6 - len(expected))
    assert "".join("ABCDEF"[n] for n in domain.source_rows) == expected
    assert (len(domain.name_slot.values), len(domain.slots["town"].values)) == (6, 4)


def test_a_sold_out_catalogue_answers_every_query_with_nothing(inns, tmp_path):
    catalogue = inns('[rules]\nonly = ["rooms_left>9"]\norder = "rate"').catalogue
    wishes = {"town": "Bath", "rate": Condition(none_of=("20",), upper=Bound("<", "100"))}
    assert catalogue.matching(wishes) == catalogue.closest(wishes) == catalogue.matching({}) == 0
    assert catalogue.to_relax(wishes) == catalogue.values_among(0, "town", 3) == []
    assert [*catalogue.ordered(0, Order("rate")), *catalogue.named("Bell")] == []
    assert catalogue.spread(()) == (0, [0, 0, 0])
    with serving(tmp_path) as client:
        for policy in ("rules", "comnet"):
            reply = Conversation(client, policy).say('inform(town="Bath",rate=20,size=small)')
            assert reply["entity"] is None


def test_an_answer_gives_the_number_and_not_its_range(inns, tmp_path):
    inns()
    with serving(tmp_path) as client:
        reply = Conversation(client).say('request(size,name="Dove")')
    assert 'size="9.50"' in reply["act_string"]
    assert "9.50" in reply["text"]


def test_details_transactions_and_rules_are_plain_data(inns):
    domain = inns(f'{BOOKING}[rules]\nconfirm = ["Town", "nights"]\nmax_options = 3')
    nights, arrival = domain.details["nights"], domain.details["arrival"]
    assert (nights.min, nights.max, nights.default, arrival.min) == ("1", "14", "1", "2026-03-01")
    assert domain.transactions["book"].needs == (("arrival",), ("nights",), ("mobile", "email"))
    assert (domain.rules.confirm, domain.rules.max_options) == (("town", "nights"), 3)
    assert domain.links == [("town", "trains.destination"), ("arrival", "trains.date")]


@pytest.mark.parametrize(
    ("file", "message"),
    [
        (FILE.replace('catalogue = "inns.csv"', ""), "`catalogue` is missing"),
        (FILE.replace('"number"', '"time"'), "'rate' has no times"),
        (FILE.replace("required = true", 'means = "<"'), "town.means needs a `type`"),
        (FILE.replace("trains.destination", "trains"), "search.town.suggest"),
        (FILE + '[rules]\nonly = ["room_left>0"]', "Did you mean 'rooms_left'"),
        (FILE + '[rules]\nonly = ["rooms_left"]', "is not a column, one of"),
        (FILE + '[rules]\nonly = ["rooms_left=>1"]', "is not a column, one of"),
        (FILE + '[rules]\nonly = ["rooms_left>few"]', "nothing to compare"),
        (FILE + '[rules]\norder = "status"', "needs numbers, times or dates"),
        (FILE + '[rules]\nconfirm = ["rating"]', "Unknown slot 'rating'"),
        (FILE + "[rules]\nmax_options = 0", "rules.max_options"),
        (FILE + '[detail.Town]\ntype = "text"', "'town' is defined twice"),
        (FILE + "[detail.day]", "go together"),
        (FILE + BOOKING.replace("default = 1", "default = 15"), "must not fall"),
        (FILE + BOOKING.replace("max = 14", "max = 1.5"), "'1.5' is no integer"),
        (FILE + BOOKING.replace('["mobile"', '["phone"'), r"no \[detail.phone\]"),
    ],
    ids=lambda given: given[-25:],
)
def test_a_bad_file_is_refused_with_its_cause(inns, file, message):
    with pytest.raises(NextactError, match=message):
        inns(file=file)


def test_a_domain_may_have_no_rows(inns, tmp_path):
    (tmp_path / "taxi.domain.toml").write_text(f"format = 2\n{BOOKING}")
    inns()
    assert [domain.has_catalogue for domain in load_domains([tmp_path]).values()] == [True, False]


def test_multiwoz_loads_unchanged(shared):
    domains = load_domains([shared / "multiwoz/domains"])
    assert list(domains) == ["attraction", "hotel", "restaurant", "taxi", "train"]
    train = domains.find("Train")
    times = [train.find_slot("leave at").measure(row["leaveAt"]) for row in train.catalogue.rows]
    assert times == sorted(times)


def typed_domain(folder, kind, cells):
    rows = "".join(f"n{number};{cell}\n" for number, cell in enumerate(cells))
    (folder / "t.csv").write_text(f"name;x\n{rows}")
    file = folder / "t.domain.toml"
    file.write_text(f'format = 2\ncatalogue = "t.csv"\n[search.x]\ntype = "{kind}"\n')
    return load_path(file)[0]


def test_a_column_that_cannot_be_read_shows_a_cell_and_the_form(tmp_path):
    with pytest.raises(NextactError, match="'14/03/2027' is not written like 2026-03-01"):
        typed_domain(tmp_path, "date", ["", "14/03/2027"])


@pytest.mark.parametrize(
    ("cells", "values", "doubted"),
    [
        (["4,50", "1.050"], ("4.5", "1050"), []),
        (["1,250 €", "4,5 €"], ("1.25", "4.5"), []),
        (["1.250.000", "8.500"], ("8500", "1250000"), []),
        (["4.50", "1,050", "1.125"], ("1.125", "4.5", "1050"), []),
        (["900", "1.050"], ("1.05", "900"), [2]),
        (["4,50", "1.050", "11.90"], ("1.05", "4.5", "11.9"), [2]),
        (["1.25E+03", "\uff14\uff0e\uff15"], ("4.5", "1250"), []),
    ],
)
def test_a_column_settles_its_ambiguous_numbers_or_check_says_so(tmp_path, cells, values, doubted):
    domain = typed_domain(tmp_path, "number", cells)
    assert domain.slots["x"].values == values
    findings = [each for each in findings_of(domain) if each["code"] == "doubtful_number"]
    assert [each["row"] for each in findings] == doubted
    assert all("1.050 is ambiguous" in each["detail"] for each in findings)
