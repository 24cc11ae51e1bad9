"""The console and the API reference, in headless Chromium. One file, so that one browser does."""

import json
import re

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.conftest import TEA_FILE, TEA_TABLE
from tests.dialogue.test_wishes import SHOP, WINES
from tests.support.browsing import (
    photograph,
    press,
    proxy_for,
    say,
    serious_violations,
    settled,
    tab_to,
    type_in,
)
from tests.support.clinic import console_in, ring_the_clinic
from tests.support.desk import write_desk_domains
from tests.support.processes import Redis, Service, require_program, run

MARKUP = "<img src=x onerror=alert(1)>"
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
WISH = 'inform(name="Badger Larder",date="2090-06-01",time="19:00",people=4)'
# It stands in for the browser's recogniser, which needs a microphone and its maker's service.
RECOGNISER = """window.SpeechRecognition = class {
  start() {
    const guesses = [["thai food", 0.6], ["greek food", 0]].slice(0, this.maxAlternatives);
    const result = guesses.map(([transcript, confidence]) => ({ transcript, confidence }));
    this.onresult({ results: [result] });
    this.onend();
  }
};"""


@pytest.fixture(scope="module")
def browser():
    path = require_program("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=QUIET)


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    """A service on Redis, with a key and domains of its own."""
    folder = tmp_path_factory.mktemp("shop")
    (folder / "wines.csv").write_text(WINES)
    (folder / "wines.domain.toml").write_text(SHOP, encoding="utf-8")
    (folder / "teas.csv").write_text(TEA_TABLE.replace("Red Robe,oolong", f"{MARKUP},{MARKUP}"))
    (folder / "teas.domain.toml").write_text(TEA_FILE)
    with (
        Redis(folder) as redis,
        Service("--domains", folder, "--redis", redis.url, NEXTACT_API_KEYS="sesame") as service,
    ):
        yield service


@pytest.fixture
def page(browser):
    """No test may cause a script error, a dialog, or a request to another host."""
    context = browser.new_context(
        viewport={"width": 1366, "height": 650},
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


def enter_shop(page, shop, leaving):
    page.add_init_script("sessionStorage.setItem('nextact-key', 'sesame')")
    page.goto(shop.url)
    page.get_by_label(leaving).uncheck()
    page.get_by_role("button", name="New dialogue").click()


def copied(page):
    page.get_by_role("button", name="Copy as curl").click()
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    return page.evaluate("navigator.clipboard.readText()")


def test_a_dialogue_over_two_subtasks_is_explained(page, live):
    page.goto(live.url)
    settled(page)
    page.locator("#policy").select_option("comnet")
    page.get_by_role("button", name="New dialogue").click()
    expect(say(page, "I'd like cheap thai food in the north")).to_contain_text("Lemongrass Canteen")
    expect(page.locator(".heading")).to_contain_text(re.compile('Heard as inform.*food="thai"'))
    expect(press(page, "something else")).to_contain_text("Lemongrass Leaf")
    expect(say(page, "request(phone)")).to_contain_text("01632 960878")
    page.locator("#confidence").fill("0.8")
    tab_to(page, page.locator("#words"), "Shift+Tab")
    say(page, "and a four star hotel by the harbour")
    belief, decision = page.get_by_label("Belief"), page.get_by_label("Decision")
    expect(belief.locator("h4", has_text="running")).to_contain_text("hotels")
    expect(belief).to_contain_text("harbour0.80")
    asked = re.fullmatch(r"(\w+)\((\w+).*", page.locator(".reply small").last.inner_text())
    action = "offer" if asked[1] == "inform" else "_".join(asked.groups())
    expect(decision.locator(".chosen")).to_have_attribute("data-action", action)
    expect(decision.locator("[data-action=alternative]")).to_have_class("masked")
    expect(decision).to_contain_text("The top level chose hotels")
    expect(page.get_by_label("Legend")).to_contain_text("a subtask")
    expect(page.locator(".rows")).to_contain_text("harbour")
    assert serious_violations(page) == []
    page.set_viewport_size({"width": 1366, "height": 800})
    photograph(page, "console")

    page.set_viewport_size({"width": 1366, "height": 650})
    page.locator(".reply").nth(2).press("Enter")
    expect(belief.locator("h4", has_text="running")).to_contain_text("restaurants")
    expect(decision.locator(".chosen")).to_have_attribute("data-action", "alternative")
    expect(decision).to_contain_text("The top level was not consulted")
    expect(page.locator(".rows .named")).to_contain_text("Lemongrass Leaf")
    for part in (belief, decision):
        expect(part).to_be_in_viewport(ratio=1)
    photograph(page, "laptop")


def test_a_hand_off_and_a_hand_written_rule_are_not_shown_as_a_networks_choice(page, live):
    page.goto(live.url)
    settled(page)
    page.get_by_label("Policy").first.select_option("rules")
    page.locator("#words").focus()
    decision = page.get_by_label("Decision")
    say(page, 'inform(type="restaurant",food="thai")')
    expect(decision).to_contain_text("The hand-written rule ask_for_slot chose request_area")
    expect(decision.locator(".masked")).to_have_count(0)
    for _ in range(3):
        last = say(page, "null()")
    expect(last).to_contain_text("handoff(")
    expect(decision).to_contain_text("but the rule hand_off_after_no_progress took its place")
    expect(decision.locator(".chosen")).to_have_count(0)
    expect(page.get_by_label("Hand-off summary")).to_contain_text("restaurants wishesfood thai")


def test_conditions_lists_and_choices(page, shop):
    belief, decision = page.get_by_label("Belief"), page.get_by_label("Decision")
    names, named = (page.locator(f".rows {rows} td:first-child") for rows in ("tr", ".named"))
    enter_shop(page, shop, leaving="teas")
    say(page, "red or white, not from France, between £12 and £30")
    for wish in ("red | white", "!=France", ">=12 & <=30"):
        expect(belief).to_contain_text(f"{wish}1.00")
        expect(page.get_by_label("3 matching rows")).to_contain_text(wish)
    expect(names).to_have_text(["Alba", "Duna", "Fiume"])
    expect(say(page, "the highest rating")).to_contain_text("Fiume")
    expect(belief).to_contain_text("prefer ratinghighest1.00")
    expect(names).to_have_text(["Fiume", "Alba", "Duna"])
    say(page, "what do you have under 25?")
    expect(named).to_have_text(["Alba", "Duna"])
    expect(decision).to_contain_text("list_as_asked")
    press(page, "Duna")
    expect(named).to_have_text(["Duna"])
    page.get_by_role("button", name="New dialogue").click()
    slot = re.search(r"request\((\w+)", say(page, "hello()").inner_text())[1]
    value = page.locator("#answers button").first.inner_text()
    press(page, value)
    expect(belief).to_contain_text(f"{slot}{value}1.00")


def test_a_booking_is_refused_and_then_made_by_keyboard_on_a_phone(page, live):
    def answer(name):
        tab_to(page, page.locator("#answers").get_by_role("button", name=name), "Shift+Tab")
        expect(page.locator(":focus")).to_be_enabled()
        page.keyboard.press("Enter")
        return settled(page)

    def switch_backend(key):
        tab_to(page, page.get_by_label("Demonstration backend").last)
        page.keyboard.press(key)

    page.set_viewport_size({"width": 360, "height": 640})
    page.emulate_media(color_scheme="dark")
    page.goto(live.url)
    say(page, WISH)
    expect(page.get_by_label("Review")).to_contain_text("Badger Larderdate2090-06-01time19:00")
    for control in ("#words", "#confidence", "#backend"):
        expect(page.locator(control)).to_be_in_viewport(ratio=1)
    switch_backend("ArrowDown")
    expect(answer("Yes")).to_contain_text("refused(")
    expect(page.get_by_label("Call: book")).to_contain_text("Badger Larderdate2090-06-01time19:00")
    expect(page.get_by_label("Demonstration backend: refused")).to_contain_text("time 21:00")
    answer("time 21:00")
    expect(page.get_by_label("Review").last).to_contain_text("21:00")
    switch_backend("ArrowUp")
    expect(answer("Yes")).to_contain_text('completed(reference="DEMO-')
    expect(page.get_by_label("Demonstration backend: done")).to_contain_text("Nothing is really")
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert serious_violations(page) == []
    photograph(page, "narrow")


def ring_again(page):
    page.get_by_role("button", name="New dialogue").click()
    expect(page.locator("#turns .reply")).to_have_count(1)
    return lambda words: say(page, words).inner_text()


def test_a_patient_books_moves_cancels_asks_and_is_handed_off(page, tmp_path):
    with console_in(tmp_path) as service:
        page.goto(service.url)
        settled(page)
        ring_the_clinic(lambda: ring_again(page), tmp_path)
        expect(page.get_by_label("Hand-off summary")).to_contain_text("topic")
        (tmp_path / "clinic.db").write_text("This is no database." * 10)
        assert "pass you to someone" in ring_again(page)("prefer(day=lowest)")
        expect(page.get_by_label("diary.py: error").first).to_contain_text("not a database")


def test_words_are_shown_with_their_readings_by_keyboard_on_a_phone(page, tmp_path):
    page.set_viewport_size({"width": 360, "height": 640})
    with console_in(tmp_path) as service:
        page.goto(service.url)
        reply = say(page, "Dr Patel next Tuesday, and is there a crèche?")
        tab_to(page, reply, "Shift+Tab")
        page.keyboard.press("Enter")
        words = page.get_by_role("list", name="Words", exact=True)
        expect(words).to_be_in_viewport(ratio=1)
        expect(words.locator(".read").first).to_have_text('Dr Patel inform(doctor="Dr Patel")')
        expect(words.locator(".left-over")).to_contain_text(re.compile("crèche.* left over"))
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        assert serious_violations(page) == []
        photograph(page, "words")


def test_the_demonstration_serves_live_rows_and_remembers_who_rings_back(page, tmp_path):
    page.set_viewport_size({"width": 360, "height": 640})
    with Service("--domains", write_desk_domains(tmp_path)) as service:
        page.goto(service.url)
        settled(page)
        for other in ("bistro", "pizzas"):
            page.get_by_label(other).uncheck()
        page.get_by_label("Calling from").fill("+447700900123")
        for is_second in (False, True):
            ring_again(page)('inform(doctor="Dr Patel")')
            say(page, "prefer(day=lowest)")
            expect(page.get_by_label("Call: search")).to_contain_text("and 95 more")
            press(page, "book")
            # The policy chooses the order of these questions.
            answers = {"request(patient": 'inform(patient="Ann Lee")', "confirm(mobile": "Yes"}
            answers |= {"select(booking": "book another"} if is_second else {}
            while answers:
                asked = re.match(r"\w+\(\w*", settled(page).locator("small").inner_text())[0]
                (say if asked == "request(patient" else press)(page, answers.pop(asked))
            expect(page.get_by_label("Review")).to_contain_text("doctorDr Patel")
            expect(press(page, "Yes")).to_contain_text("DEMO-")
        page.reload()
        settled(page)
        ring_again(page)("cancel()")
        say(page, 'inform(patient="Ann Lee")')
        expect(press(page, "11:00")).to_contain_text("Shall I cancel")
        expect(page.locator("#words")).to_be_in_viewport(ratio=1)
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        assert serious_violations(page) == []
        photograph(page, "ringing-back")


def test_no_press_meant_for_an_alternative_lands_on_yes(page, live):
    def offer_alternatives():
        page.locator("#backend").select_option("refuse")
        press(page, "Yes")
        page.locator("#backend").select_option("accept")
        first = page.locator("#answers button").first
        expect(first).to_be_enabled()
        return first

    def click_yes(count):
        box = yes.bounding_box()
        page.mouse.move(box["x"] + 9, box["y"] + 9)
        page.mouse.down(click_count=count)
        page.mouse.up(click_count=count)

    yes, calls = page.get_by_role("button", name="Yes", exact=True), page.get_by_label("Call: book")
    page.clock.install()
    page.goto(live.url)
    say(page, WISH)
    first = offer_alternatives()
    page.clock.pause_at("2080-01-01")
    first.click()
    # Two quick taps, and then a double click as slow as a user may set it.
    click_yes(1)
    page.clock.resume()
    expect(yes).to_be_enabled()
    click_yes(2)
    expect(settled(page)).to_contain_text("review(")
    expect(calls).to_have_count(1)

    offer_alternatives().focus()
    page.keyboard.down("Enter")
    expect(yes).to_be_enabled()
    yes.focus()
    page.keyboard.down("Enter")
    page.keyboard.up("Enter")
    expect(settled(page)).to_contain_text("review(")
    expect(calls).to_have_count(2)
    expect(press(page, "Yes")).to_contain_text("completed(")


@pytest.mark.parametrize("how", ["sent", "begun", "spoken"])
def test_a_yes_from_before_the_review_was_shown_books_nothing(page, live, how):
    page.add_init_script("window.SpeechRecognition = class { start() { window.ear = this; } };")
    with proxy_for(live) as proxy:
        page.goto(proxy.url)
        settled(page)
        proxy.open.clear()
        type_in(page, WISH)
        if how == "spoken":
            page.get_by_role("button", name="Speak").click()
        else:
            page.keyboard.type("yes\n" if how == "sent" else "y")
        proxy.open.set()
        settled(page)
        if how == "spoken":
            page.evaluate("ear.onresult({ results: [[{ transcript: 'yes', confidence: 1 }]] })")
        elif how == "begun":
            page.keyboard.type("es\n")
        expect(page.get_by_label("Review")).to_have_count(2)
        expect(page.get_by_label("Call: book")).to_have_count(0)
        page.locator("#words").focus()
        expect(say(page, "yes")).to_contain_text("completed(")


def test_a_card_shows_a_call_of_any_kind(page, live):
    call = {"id": "c_1", "domain": "clinic", "kind": "search", "limit": 5}
    call["where"] = [{"slot": "start", "op": ">=", "value": "12:00"}]
    rows = [{"id": 7, "doctor": "Dr Patel"}, {"id": 8, "doctor": "Dr Okafor"}]
    page.goto(live.url)
    draw = "async (a) => (await import('./static/cards.js')).callCard(...a).textContent"
    result = {"id": "c_1", "status": "done", "rows": rows, "more": True}
    text = page.evaluate(draw, [call, result, {"name": "Desk", "isReal": True}])
    for part in ("Call: search", "start>= 12:00", "Desk: done", "doctor Dr Okafor", "moretrue"):
        assert part in text


def test_the_session_the_slider_and_a_named_row(page, live):
    page.goto(live.url)
    say(page, "thai food")
    expect(say(page, "tell me about Badger Larder")).to_contain_text("Badger Larder")
    expect(page.get_by_label("1 matching row").locator(".named")).to_contain_text("Badger Larder")
    assert live.http.get(f"/sessions/{page.locator('#session').inner_text()}").json()["turns"] == 3
    page.locator("#confidence").press("ArrowLeft")
    page.reload()
    page.get_by_role("link", name="API").click()
    page.wait_for_url("**/docs")
    page.go_back()
    settled(page)
    expect(page.locator("#confidence + output")).to_have_text("95%")
    expect(page.locator("#confidence")).to_have_value("0.95")


@pytest.mark.parametrize(("width", "height"), [(320, 568), (360, 640)])
def test_on_a_small_phone_a_reply_leads_to_its_graph_and_back(page, live, width, height):
    page.set_viewport_size({"width": width, "height": height})
    page.goto(live.url)
    reply = say(page, "thai food")
    for control in (reply, page.locator("#words"), page.locator("#backend")):
        expect(control).to_be_in_viewport(ratio=1)
    photograph(page, f"phone-{width}")
    tab_to(page, reply, "Shift+Tab")
    page.keyboard.press("Enter")
    expect(page.get_by_label("Belief")).to_be_in_viewport(ratio=1)
    page.locator(".graph").scroll_into_view_if_needed()
    photograph(page, f"graph-{width}")
    boxes = page.locator(".graph text").evaluate_all("ts => ts.map(t => t.getBoundingClientRect())")
    assert all(0 <= box["left"] < box["right"] <= width and box["height"] > 10 for box in boxes)
    expect(page.locator(".graph")).to_contain_text("pricerange")
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    page.keyboard.press("Enter")
    expect(reply).to_be_focused()
    expect(page.locator("#words")).to_be_in_viewport()


def test_two_policies_are_watched_side_by_side(page, live):
    page.goto(live.url)
    settled(page)
    page.get_by_label("Watch").check()
    for name in ("laptops", "hotels", "taxi"):
        page.get_by_role("checkbox", name=name).uncheck()
    page.get_by_label("Compare with").select_option("rules")
    page.get_by_label("Seed").press("Enter")
    left, right = (page.get_by_label(f"Run of {name}", exact=True) for name in ("comnet", "rules"))
    expect(right.locator(".verdict b")).to_be_in_viewport()
    for policy, column in (("comnet", left), ("rules", right)):
        asked = {"domains": ["restaurants"], "policy": policy, "users": "booking"}
        played = live.http.post("/simulation", json=asked).json()
        verdict = f"{policy}: {'Success' if played['success'] else 'Failure'}"
        spoken = sum(not turn["request"].get("result") for turn in played["turns"])
        expect(column.locator(".verdict b")).to_contain_text(f"{verdict} in {spoken} turns")
    assert left.bounding_box()["y"] == right.bounding_box()["y"]
    right.locator(".reply").last.press("Enter")
    expect(page.locator(".heading")).to_contain_text("rules")
    expect(page.locator(".reply[aria-pressed=true]")).to_have_count(1)
    assert serious_violations(page) == []
    photograph(page, "compared")
    page.set_viewport_size({"width": 360, "height": 640})
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    photograph(page, "compared-narrow")


def test_a_failure_and_a_timeout_replay_in_a_shell(page, live, tmp_path):
    require_program("curl")
    page.goto(live.url)
    say(page, "restaurant; $(touch a) `touch b` '; touch c; '")
    say(page, WISH)
    page.locator("#backend").select_option("fail")
    expect(press(page, "Yes")).to_contain_text("failed(")
    press(page, "Try again")
    page.locator("#backend").select_option("timeout")
    shown = press(page, "Yes").inner_text()
    expect(page.get_by_label("Hand-off summary")).to_contain_text("unknown: name Badger Larder")
    command = copied(page)
    for _ in range(2):
        reply = json.loads(run("-c", command, program=["sh"], cwd=tmp_path).stdout)
        assert (reply["turn"], reply["text"] in shown) == (7, True)
    assert list(tmp_path.iterdir()) == []


def test_the_dialogue_is_not_lost(page, live):
    page.goto(live.url)
    say(page, "cheap thai food in the north")
    page.reload()
    page.get_by_role("link", name="API").click()
    page.wait_for_url("**/docs")
    page.go_back()
    expect(settled(page)).to_contain_text("Lemongrass Canteen")
    page.get_by_label("Policy").first.select_option("rules")
    page.get_by_role("dialog").get_by_role("button", name="Cancel").click()
    expect(page.locator("#policy")).to_have_value("comnet")
    page.get_by_label("Watch").check()
    page.locator("#policy").select_option("rules")
    page.get_by_label("Talk").check()
    expect(page.locator("#policy")).to_have_value("comnet")
    for name in ("hotels", "laptops", "taxi", "restaurants"):
        page.get_by_role("checkbox", name=name).click()
    expect(page.get_by_role("alert")).to_contain_text("at least one domain")
    expect(page.locator("#domains :checked")).to_have_value("restaurants")
    page.locator("#words").focus()
    expect(say(page, "request(phone)")).to_contain_text("Lemongrass Canteen")
    expect(page.get_by_label("Belief")).not_to_contain_text("hotels")

    page.locator("#policy").select_option("embedding-text")
    page.get_by_role("button", name="Start another").click()
    expect(page.locator(".heading")).to_contain_text("embedding-text")
    expect(page.locator("#domains label")).to_have_count(6)
    page.get_by_role("button", name="New dialogue").click()
    expect(say(page, "I need a bus.")).to_contain_text("request(")


def test_behind_a_proxy_nothing_typed_is_dropped(page, live):
    with proxy_for(live) as proxy:
        page.goto(proxy.url)
        settled(page)
        proxy.open.clear()
        type_in(page, "a restaurant")
        type_in(page, "cheap thai food in the north")
        expect(page.locator("#outbox")).to_have_text(
            "a restaurantcheap thai food in the northWaiting for the reply…"
        )
        page.reload()
        expect(page.locator(".unsent")).to_have_count(2)
        proxy.open.set()
        expect(settled(page)).to_contain_text("Lemongrass Canteen")
        proxy.is_broken = True
        type_in(page, "request(phone)")
        expect(page.get_by_role("alert")).to_contain_text("in front of it replied with status 502")
        proxy.is_broken = False
        page.get_by_role("button", name="Try again").click()
        expect(settled(page)).to_contain_text("01632")
        expect(page.locator(".user")).to_have_count(3)
        assert f"{proxy.url}sessions/" in copied(page)


def test_a_dialogue_survives_a_restart_on_redis(page, shop):
    enter_shop(page, shop, leaving="teas")
    say(page, "red or white, not from France, between £12 and £30")
    shop.kill()
    type_in(page, "the highest rating")
    expect(page.get_by_role("alert")).to_contain_text("cannot be reached")
    shop.start()
    page.get_by_role("button", name="Try again").click()
    expect(settled(page)).to_contain_text("Fiume")


def test_speech_is_sent_as_an_n_best_list(page, live):
    page.add_init_script(RECOGNISER)
    page.goto(live.url)
    settled(page)
    page.get_by_role("button", name="Speak").click()
    settled(page)
    expect(page.get_by_label("Belief")).to_contain_text("foodthai0.60greek0.20")
    page.add_init_script("delete window.SpeechRecognition; delete window.webkitSpeechRecognition")
    page.reload()
    settled(page)
    expect(page.locator("#speak")).to_be_hidden()


def test_watching_a_simulated_user(page, live, tmp_path):
    page.emulate_media(reduced_motion="no-preference")
    page.clock.install()
    page.goto(live.url)
    settled(page)
    page.clock.pause_at("2099-01-01")
    page.get_by_label("Watch").check()
    for name in ("laptops", "hotels"):
        page.get_by_role("checkbox", name=name).uncheck()
    page.locator("#ser").fill("0.3")
    page.get_by_role("button", name="Simulate").dblclick()
    replies = page.locator(".run .reply")
    expect(replies).to_have_count(1)
    page.clock.run_for(1000)
    replies.last.click()
    page.clock.run_for(1000)
    page.get_by_role("button", name="Pause").click()
    page.clock.run_for(5000)
    expect(replies).to_have_count(3)
    expect(replies.nth(1)).to_have_attribute("aria-pressed", "true")
    page.get_by_role("button", name="Play").click()
    page.clock.run_for(100_000)
    page.clock.resume()
    expect(page.locator("#seed")).to_have_value("0")
    options = ["--task", "restaurants+taxi", "--ser", 0.3, "--users", "booking", "--dialogues", 1]
    run("evaluate", "--policy", "rules-tuned", *options, "--transcripts", tmp_path / "log")
    played = json.loads((tmp_path / "log").read_text())
    expect(page.locator(".verdict")).to_contain_text("Success" if played["success"] else "Failure")
    expect(page.locator(".verdict")).to_contain_text("taxi: ")
    expect(page.locator(".verdict b")).to_be_in_viewport()
    said = page.locator(".run .user")
    expect(said).to_contain_text([turn["user_act"] for turn in played["turns"]])
    expect(said.locator("small")).to_have_count(sum(len(t["nbest"]) for t in played["turns"]))
    for goal in played["goals"]:
        for slot, value in goal["orders"][0]["details"].items() if goal["orders"] else ():
            expect(page.locator("#goal")).to_contain_text(f"{slot} = {value}")
    assert serious_violations(page) == []
    photograph(page, "watching")


def test_watching_too_many_domains_and_the_text_baseline(page, live):
    page.goto(live.url)
    settled(page)
    page.get_by_label("Watch").check()
    page.locator("#policy").select_option("rules")
    page.get_by_text("Text domains").click()
    page.get_by_role("checkbox", name="bus").check()
    page.get_by_role("button", name="Simulate").click()
    expect(page.get_by_role("alert")).to_contain_text("at most 4 domains")
    for name in ("hotels", "laptops", "taxi", "restaurants"):
        page.get_by_role("checkbox", name=name).uncheck()
    page.get_by_role("button", name="Next seed").click()
    expect(page.locator("#goal")).to_contain_text("seed 1")
    expect(page.get_by_label("Decision")).to_contain_text("text baseline")
    asked = [{"domains": ["bus"], "policy": "rules", "seed": seed} for seed in range(20)]
    assert sum(live.http.post("/simulation", json=each).json()["success"] for each in asked) > 5


def test_markup_stays_text_and_the_key_is_asked_for(page, shop):
    page.goto(shop.url)
    for key, prompt in (("wrong", "needs an API key"), ("sesame", "refused")):
        expect(page.get_by_role("dialog")).to_contain_text(prompt)
        page.keyboard.insert_text(key)
        page.keyboard.press("Enter")
    reply = say(page, f'inform(type=tea,colour="{MARKUP}",origin=China)')
    for part in (reply, page.locator(".user"), page.get_by_label("Belief"), page.locator(".rows")):
        expect(part).to_contain_text(MARKUP)
    expect(page.locator("main img")).to_have_count(0)
    command = copied(page)
    expect(page.locator(".heading p").last).to_contain_text("$NEXTACT_API_KEY. Set it first.")
    assert "sesame" not in command
    require_program("curl")
    assert "Set it to your key" in run("-c", command, program=["sh"]).stderr
    assert '"turn":1' in run("-c", command, program=["sh"], NEXTACT_API_KEY="sesame").stdout


def test_the_api_reference_has_an_example_and_its_key_prompt_can_be_cancelled(page, live, shop):
    act = page.locator("details", has_text="/sessions/{session_id}/act")
    page.goto(f"{live.url}/docs")
    act.get_by_role("button", name="Send").click()
    expect(act.get_by_role("status")).to_contain_text('"subtask": "restaurants"')
    expect(page.locator("#ActRequest")).to_contain_text("user_acts")
    # The same turn again, now with its explanation.
    act.get_by_label("explain").fill("true")
    act.get_by_role("button", name="Send").click()
    expect(act.get_by_role("status")).to_contain_text(re.compile(r'"turn": 0,.*"thai": 0.55', re.S))
    assert serious_violations(page) == []
    page.goto(f"{shop.url}/docs")
    act.get_by_role("button", name="Send").click()
    expect(page.get_by_role("dialog")).to_be_visible()
    page.keyboard.press("Escape")
    expect(act.get_by_role("status")).to_contain_text("401")
