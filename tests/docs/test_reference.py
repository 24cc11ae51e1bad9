"""The generated reference is current and complete, and every link in the manual leads somewhere."""

import re
import runpy

import pytest

from nextact.service.http.failures import ERRORS, WARNINGS
from tests.docs.pages import PAGES
from tests.support.processes import ROOT


def test_the_reference_is_current():
    folder = ROOT / "docs/reference"
    made = runpy.run_path(str(folder / "generate.py"))["pages"]()
    stale = [page for page, text in made.items() if (folder / page).read_text() != text]
    assert stale == [], "run `make reference`"


def codes_in(pattern, *folders):
    files = (path for folder in folders for path in (ROOT / folder).rglob("*.py"))
    return {code for path in files for code in re.findall(pattern, path.read_text())}


def test_every_error_and_warning_of_a_turn_is_explained():
    warned = codes_in(r'(?:warnings\.add\(\s*|"code": )"(\w+)"', "dialogue", "reading", "service")
    raised = codes_in(r'Error\(\s*"([a-z_]+)",', "dialogue/track", "service/sessions")
    explained = {*WARNINGS, *(code for codes in ERRORS.values() for code in codes)}
    assert {"text_cut", "turn_needed"} <= warned | raised
    # A mistaken Redis URL stops the start, and so reaches no frontend.
    assert (warned | raised) - explained == {"invalid_settings"}


def anchors_of(path):
    prose = re.sub(r"(?ms)^```.*?^```", "", path.read_text())
    headings = re.findall(r"^#+ (.+)", prose, re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES)
def test_every_link_leads_somewhere(page):
    broken = []
    for target in set(re.findall(r"\]\((?!http)(.+?)\)", (ROOT / page).read_text())):
        file, _, anchor = target.partition("#")
        path = (ROOT / page).parent / file if file else ROOT / page
        if not path.exists() or (anchor and anchor not in anchors_of(path)):
            broken.append(target)
    assert broken == []
