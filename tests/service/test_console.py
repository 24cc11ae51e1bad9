"""The console and the API reference, in headless Chromium."""

import json
import os
import re

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.conftest import TEA_FILE, TEA_TABLE
from tests.dialogue.test_wishes import SHOP, WINES
from tests.support.processes import Service, require_program, run

MARKUP = "<img src=x onerror=alert(1)>"
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    path = require_program("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=QUIET)


@pytest.fixture
def page(browser):
    """No test may cause a script error, a dialog, or a request to another host."""
    context = browser.new_context(
        viewport={"width": 1280, "height": 860},
        reduced_motion="reduce",
        permissions=["clipboard-read", "clipboard-write"],
    )
    page, surprises = context.new_page(), []
    page.on("pageerror", surprises.append)
    page.on("dialog", lambda dialog: surprises.append(dialog.message) or dialog.dismiss())
    page.on("console", lambda m: "Content Security Policy" in m.text and surprises.append(m.text))
    page.on("request", lambda r: r.url.startswith("http://127.0.0.1:") or surprises.append(r.url))
    yield page
    context.close()
    assert surprises == []


def say(page, words):
    """By keyboard alone."""
    replies = page.locator(".reply")
    expect(replies.first).to_be_visible()
    count = replies.count()
    expect(page.locator("#words")).to_be_focused()
    page.keyboard.insert_text(words)
    page.keyboard.press("Enter")
    expect(replies).to_have_count(count + 1)
    return replies.last


def photograph(page, name):
    """To look at, and for the README: SCREENSHOTS=docs/images make test ARGS="-k console"."""
    if folder := os.environ.get("SCREENSHOTS"):
        page.screenshot(path=f"{folder}/{name}.png", full_page=True)


def test_a_dialogue_over_two_subtasks_by_typing(page, live):
    page.goto(live.url)
    expect(say(page, "I'd like cheap thai food in the north")).to_contain_text("Lemongrass Canteen")
    expect(say(page, "something else?")).to_contain_text("Lemongrass Leaf")
    expect(say(page, "request(phone)")).to_contain_text("01632 960878")
    page.locator("#confidence").fill("0.55")
    page.keyboard.press("Shift+Tab")
    page.keyboard.press("Shift+Tab")
    expect(say(page, "and a four star hotel by the harbour")).to_be_visible()
    belief, decision = page.get_by_label("Belief"), page.get_by_label("Decision")
    expect(belief.locator("h4", has_text="running")).to_contain_text("hotels")
    expect(belief).to_contain_text("harbour0.55")
    asked = re.fullmatch(r"(\w+)\((\w+).*", page.locator(".reply small").last.inner_text())
    expect(decision.locator(".chosen")).to_have_attribute("data-action", "_".join(asked.groups()))
    expect(decision.locator("[data-action=alternative]")).to_have_class("masked")
    expect(page.locator(".rows")).to_contain_text("harbour")
    photograph(page, "console")

    page.locator(".reply").nth(2).focus()
    page.keyboard.press("Enter")
    expect(belief.locator("h4", has_text="running")).to_contain_text("restaurants")
    expect(decision.locator(".chosen")).to_have_attribute("data-action", "alternative")
    expect(page.locator(".rows .named")).to_contain_text("Lemongrass Leaf")


def test_conditions_lists_and_a_hand_off(page, tmp_path):
    (tmp_path / "wines.csv").write_text(WINES)
    (tmp_path / "wines.domain.toml").write_text(SHOP, encoding="utf-8")
    belief, decision = page.get_by_label("Belief"), page.get_by_label("Decision")
    names, named = (page.locator(f".rows {rows} td:first-child") for rows in ("tr", ".named"))
    with Service("--domains", tmp_path) as service:
        page.goto(service.url)
        say(page, "red or white, not from France, at least 12 and under 30")
        for wish in ("red | white", "!=France", ">=12 & <30"):
            expect(belief).to_contain_text(f"{wish}1.00")
            expect(page.get_by_label("3 matching rows")).to_contain_text(wish)
        expect(names).to_have_text(["Alba", "Duna", "Fiume"])
        expect(say(page, "the highest rating")).to_contain_text("Fiume")
        expect(belief).to_contain_text("prefer ratinghighest1.00")
        expect(names).to_have_text(["Fiume", "Alba", "Duna"])
        say(page, "what do you have under 25?")
        expect(named).to_have_text(["Alba", "Duna"])
        expect(decision).to_contain_text("list_as_asked")
        photograph(page, "conditions")
        say(page, "the second one")
        expect(named).to_have_text(["Duna"])
        expect(say(page, "hang on")).to_contain_text("wait()")
        expect(say(page, "get me a person")).to_contain_text("handoff(")
        expect(decision).to_contain_text("The rule")


def test_a_copied_turn_gives_the_same_reply_in_a_shell(page, live, tmp_path):
    require_program("curl")
    page.goto(live.url)
    say(page, "I'd like thai food; $(touch a) `touch b` '; touch c; '")
    shown = say(page, "cheap, in the north").inner_text()
    page.get_by_role("button", name="Copy as curl").click()
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    command = page.evaluate("navigator.clipboard.readText()")
    for _ in range(2):
        reply = json.loads(run("-c", command, program=["sh"], cwd=tmp_path).stdout)
        assert (reply["turn"], reply["text"] in shown) == (2, True)
    assert list(tmp_path.iterdir()) == []


def test_watching_a_simulated_user(page, live, tmp_path):
    page.goto(live.url)
    page.get_by_label("laptops").uncheck()
    page.get_by_label("Watch").check()
    page.locator("#ser").fill("0.3")
    page.get_by_role("button", name="Simulate").click()
    expect(page.locator("#verdict")).to_be_visible()
    options = ["--task", "hotels+restaurants", "--ser", 0.3, "--dialogues", 1]
    run("evaluate", *options, "--transcripts", tmp_path / "log")
    played = json.loads((tmp_path / "log").read_text())
    expect(page.locator("#verdict")).to_contain_text("Success" if played["success"] else "Failure")
    expect(page.locator(".user")).to_contain_text([turn["user_act"] for turn in played["turns"]])
    for goal in played["goals"]:
        for slot, value in goal["constraints"].items():
            expect(page.locator("#goal")).to_contain_text(f"{slot} = {value}")
    page.locator(".reply").nth(2).click()
    photograph(page, "watching")


def test_a_text_policy_offers_its_own_domains(page, live):
    page.goto(live.url)
    page.get_by_label("Policy").first.select_option("embedding-text")
    expect(page.locator("#domains label")).to_have_count(6)
    page.locator("#words").focus()
    expect(page.locator("h2")).to_contain_text("embedding-text")
    expect(say(page, "I need a bus.")).to_contain_text("request(")


def test_markup_stays_text_and_the_key_is_asked_for(page, tea_folder):
    (tea_folder / "teas.csv").write_text(TEA_TABLE.replace("Red Robe,oolong", f"{MARKUP},{MARKUP}"))
    (tea_folder / "teas.domain.toml").write_text(TEA_FILE)
    with Service("--domains", tea_folder, NEXTACT_API_KEYS="sesame") as service:
        page.goto(service.url)
        for key, prompt in (("wrong", "needs an API key"), ("sesame", "refused")):
            expect(page.get_by_role("dialog")).to_contain_text(prompt)
            page.keyboard.insert_text(key)
            page.keyboard.press("Enter")
        reply = say(page, f'inform(colour="{MARKUP}",origin=China)')
        for part in (
            reply,
            page.locator(".user"),
            page.get_by_label("Belief"),
            page.locator(".rows"),
        ):
            expect(part).to_contain_text(MARKUP)
        expect(page.locator("main img")).to_have_count(0)
        page.get_by_role("button", name="Copy as curl").click()
        expect(page.locator("pre")).to_contain_text("$NEXTACT_API_KEY")
        expect(page.locator("pre")).not_to_contain_text("sesame")


def test_a_narrow_screen_needs_no_sideways_scrolling(page, live):
    page.set_viewport_size({"width": 360, "height": 700})
    page.emulate_media(color_scheme="dark")
    page.goto(live.url)
    say(page, "a light laptop for travel")
    expect(page.locator(".rows")).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    photograph(page, "narrow")


def test_the_api_reference_works_offline(page, live):
    page.goto(f"{live.url}/docs")
    act = page.locator("details", has_text="/sessions/{session_id}/act")
    act.get_by_label("session_id").fill("from-the-reference")
    act.get_by_role("button", name="Send").click()
    expect(act.get_by_role("status")).to_contain_text('"subtask": "restaurants"')
    expect(page.locator("#ActRequest")).to_contain_text("user_acts")
    photograph(page, "reference")
