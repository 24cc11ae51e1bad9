"""The contract's booking, and what trips other systems, under each kind of policy."""

import pytest

from nextact import Manager, NextactError
from tests.support.bookings import Caller, types, write_domains

ROW = 'inform(name="Badger Larder")'
DETAILS = 'inform(date="2030-06-01",time="19:00",people=4)'
STAY = 'inform(name="Minster Inn",city="York",guest="Ann Lee",mobile="0161 496 0000")'


@pytest.fixture(scope="module")
def system(tmp_path_factory):
    return Manager(write_domains(tmp_path_factory.mktemp("linked")), builtin=True)


@pytest.fixture(params=["rules", "rules-tuned", "comnet"])
def policy(request):
    return request.param


@pytest.fixture(params=["rules", "rules-tuned", "comnet", "embedding"])
def diner(system, request):
    caller = Caller(system, request.param, ["restaurants"])
    caller.say(ROW)
    return caller


def details(reply):
    return (reply.call or reply.review).details


def test_the_same_wishes_after_a_dropped_draft_resume_the_search(system, policy):
    caller, wishes = (
        Caller(system, policy, ["restaurants"]),
        "inform(food=thai,area=dontcare,pricerange=dontcare)",
    )
    assert caller.say(wishes).act.type == "offer"
    caller.say("begin(book)")
    assert types(caller.say("cancel()")) == ["cancelled"]
    assert caller.say(wishes).act.type == "offer"


def test_the_contracts_booking(diner):
    assert diner.say("begin(book)", "inform(people=4)").act.type == "request"
    review = diner.say('inform(date="2030-06-01",time="7 pm")')
    assert (
        review.act_string
        == 'review(name="Badger Larder",date="2030-06-01",time="19:00",people="4")'
    )
    assert review.entity["food"] == "british"
    assert details(diner.say("negate()", "inform(people=5)"))["people"] == "5"
    first = diner.say("affirm()").call
    assert (first.kind, first.previous, first.row["name"]) == ("make", None, "Badger Larder")
    assert first.details == {"date": "2030-06-01", "time": "19:00", "people": 5}
    refused = diner.answer("refused", reason="It is full", alternatives=[{"time": "20:00"}])
    assert refused.act_string == 'refused(time="20:00")'
    assert "It is full" in refused.text
    assert details(diner.say("affirm()"))["time"] == "20:00"
    second = diner.say("affirm()").call
    assert second.id != first.id
    assert diner.answer(facts={"reference": "QX71"}).act_string == 'completed(reference="QX71")'
    answer = diner.say("request(reference)")
    assert (answer.act.type, "QX71" in answer.text) == ("answer", True)
    assert diner.say("change(people=6)").review.kind == "change"
    change = diner.say("affirm()").call
    assert (change.kind, change.previous, change.details["people"]) == ("change", second.id, 6)
    assert diner.answer().act_string == 'completed(reference="QX71")'
    assert diner.say("cancel()").review.kind == "cancel"
    assert diner.say("affirm()").call.previous == change.id
    assert diner.answer().act.type == "cancelled"
    assert "QX71" not in diner.say("request(reference)").text


def test_a_yes_with_a_correction_is_reviewed_again(diner):
    diner.say(DETAILS)
    assert details(diner.say("affirm()", "inform(people=2)"))["people"] == "2"
    assert diner.say("affirm()", "inform(people=99)").act_string == "request(people)"
    assert not diner.calls


def test_a_yes_heard_at_0_3_books_nothing(diner):
    diner.say(DETAILS)
    assert diner.say("affirm()", confidence=0.3).act.type == "review"
    split = [{"act": a, "confidence": 0.4} for a in ("affirm()", ["affirm()", "inform(people=2)"])]
    assert diner.send(user_acts=split).call is None


@pytest.mark.parametrize("between", [{"user_acts": [{"act": "wait()"}]}, None])
def test_a_yes_counts_only_straight_after_the_review(diner, between):
    diner.say(DETAILS)
    if between:
        diner.send(**between)
    heard = {} if between else {"system_act": 'review(name="Badger Larder",people="9")'}
    assert diner.send(user_acts=[{"act": "affirm()"}], **heard).act.type == "review"


def test_a_bare_no_asks_what_to_change(diner):
    diner.say(DETAILS)
    asking = diner.say("negate()")
    assert {item.slot for item in asking.act.items} == {"date", "time", "people"}
    assert details(diner.say('inform(time="20:30")'))["time"] == "20:30"


def test_a_question_in_mid_booking_is_answered_and_the_booking_goes_on(diner):
    diner.say(DETAILS)
    reply = diner.say("request(phone)")
    assert types(reply) == ["answer", "review"]
    assert "01632 960581" in reply.text
    assert types(diner.say("affirm()")) == ["call"]


def test_what_is_said_while_the_call_is_out_waits_for_its_result(diner):
    diner.say(DETAILS)
    call = diner.say("affirm()").call
    for acts in (["affirm()"], ["inform(people=6)"], ["bye()"], *[["null()"]] * 8):
        assert diner.say(*acts).call == call
    reply = diner.answer(facts={"reference": "QX71"})
    assert types(reply) == ["completed", "review"]
    assert (reply.review.kind, details(reply)["people"]) == ("change", "6")


@pytest.mark.parametrize(
    ("said", "status", "expected"),
    [
        ("cancel()", "done", ["completed", "review"]),
        ("cancel()", "failed", ["failed", "cancelled"]),
        ("request(phone)", "done", ["completed", "answer"]),
        ("bye()", "done", ["completed", "bye"]),
        ("bye()", "refused", ["refused"]),
        ("human()", "done", ["completed", "handoff"]),
        ("restart()", "done", ["completed"]),
        ('inform(time="21:00")', "refused", ["refused", "review"]),
    ],
)
def test_an_interruption_is_acted_on_afterwards(diner, said, status, expected):
    diner.say(DETAILS)
    diner.say("affirm()")
    diner.say(said)
    assert types(diner.answer(status)) == expected


def test_a_result_sent_twice_changes_nothing_and_another_id_is_refused(diner):
    done = diner.book(DETAILS)
    (call_id,) = diner.calls
    assert diner.send(result={"id": call_id, "status": "failed"}) == done
    with pytest.raises(NextactError, match="No call") as refusal:
        diner.send(result={"id": "c_other", "status": "done"})
    assert refusal.value.code == "unknown_call"


def test_a_failure_keeps_the_details_and_does_not_sound_like_success(diner):
    diner.say(DETAILS)
    diner.say("affirm()")
    failed = diner.answer("failed", facts={"reference": "QX71"})
    assert types(failed) == ["failed"]
    assert "Nothing is booked" in failed.text
    assert "QX71" not in failed.model_dump_json()
    assert details(diner.say("affirm()"))["people"] == "4"
    diner.say("affirm()")
    assert len(diner.calls) == 2


def test_a_timeout_is_handed_off_and_never_tried_again(diner):
    diner.say(DETAILS)
    diner.say("affirm()")
    reply = diner.answer("unknown")
    assert (types(reply), reply.handoff.reason) == (["handoff"], "backend")
    assert [call.status for call in reply.handoff.summary.transactions] == ["unknown"]
    assert diner.say("begin(book)", DETAILS).handoff.reason == "backend"


def test_refused_terms_are_not_reviewed_again_unasked(diner):
    diner.say(DETAILS)
    diner.say("affirm()")
    others = [{"time": "18:00"}, {"colour": "red"}, {"people": 99}, {"time": "21:00"}]
    refused = diner.answer("refused", alternatives=others)
    assert refused.alternatives == [{"time": "18:00"}, {"time": "21:00"}]
    assert [warning.code for warning in refused.warnings] == ["invalid_value"] * 2
    assert details(diner.say("choose(option=2)"))["time"] == "21:00"
    diner.say("affirm()")
    diner.answer("refused")
    assert diner.say("affirm()").act.type == "request"


def test_a_cancelled_drafts_details_do_not_linger(diner):
    diner.say(DETAILS)
    dropped = diner.say("cancel()")
    assert (types(dropped), "Nothing is booked" in dropped.text) == (["cancelled"], True)
    assert diner.say("affirm()").act.type == "reqmore"
    assert (
        diner.say("begin(book)", 'inform(date="2030-06-02",time="12:00")').act_string
        == "request(people)"
    )


def test_a_second_booking_takes_new_details_and_a_review_that_says_so(diner):
    diner.book(DETAILS)
    assert diner.say("affirm()").act.type == "reqmore"
    assert diner.say("inform(people=4)").act.type == "reqmore"
    assert types(diner.say("begin(book)")) == ["notice", "request"]
    again = diner.say(DETAILS)
    assert (again.review.another, "another" in again.text) == (True, True)
    assert len(diner.calls) == 1


@pytest.mark.parametrize(
    ("item", "reason"),
    [("people=40", "from 1 to 12"), ("people=2.5", "whole"), ('date="2030-04-30"', "past")],
)
def test_a_value_that_a_detail_cannot_take_is_asked_for_again(diner, item, reason):
    diner.say(DETAILS)
    reply = diner.say(f"inform({item})")
    assert reply.act_string == f"request({item.split('=')[0]})"
    assert reason in reply.text
    assert [warning.code for warning in reply.warnings] == ["invalid_value"]


def test_a_goodbye_in_mid_booking_says_that_nothing_is_booked(diner):
    diner.say(DETAILS)
    assert diner.say("bye()").text.startswith("Nothing is booked")


def test_beginning_before_a_row_is_chosen_searches_first(system, policy):
    caller = Caller(system, policy, ["restaurants"])
    wishes = 'inform(food="british",area="north",pricerange="cheap")'
    assert caller.say("begin(book)", DETAILS, wishes).act.type == "offer"
    assert caller.say("affirm()").act.type == "review"
    moved = caller.say('inform(food="spanish",area="centre",pricerange="moderate")')
    assert moved.act.type == "offer"
    assert caller.say("affirm()").review.row == moved.entity


def test_a_belief_books_changes_and_cancels_and_nothing_lingers(system, policy):
    caller = Caller(system, policy, ["restaurants"])
    slots = {"name": "Badger Larder", "date": "2030-06-01", "time": "19:00", "people": 4}

    def believe(**more):
        return caller.send(belief={"restaurants": {"slots": slots, "transaction": "book", **more}})

    assert believe().act.type == "review"
    assert believe(discourse={"affirm": 0.3}).act.type == "review"
    believe(discourse="affirm")
    caller.answer("refused", alternatives=[{"time": "20:00"}])
    assert details(believe(discourse="affirm"))["time"] == "20:00"
    assert details(believe(discourse="affirm"))["time"] == "20:00"
    caller.answer(facts={"reference": "QX71"})
    assert believe(discourse="affirm").act.type == "reqmore"
    assert "QX71" in believe(requested=["reference"]).text
    slots["people"] = 6
    assert details(believe(method="change")) == {
        "date": "2030-06-01",
        "time": "20:00",
        "people": "6",
    }
    believe(method="change", discourse="affirm")
    caller.answer()
    assert believe(method="cancel").review.kind == "cancel"
    believe(discourse="affirm")
    assert caller.answer().act.type == "cancelled"
    assert believe().act.type == "reqmore"


def test_a_number_for_one_booking_is_only_proposed_for_the_next(system, policy):
    caller = Caller(system, policy, ["restaurants", "hotels"])
    caller.book(ROW, DETAILS, domain="restaurants")
    stay = 'inform(name="Alder Grand",arrival="2030-06-01",nights=2)'
    asking = caller.say(stay, domain="hotels")
    assert asking.act_string in ('confirm(people="4")', "request(people)")
    assert details(caller.say("inform(people=2)"))["people"] == "2"


def test_a_taxi_has_no_rows_and_takes_references(system, policy):
    caller = Caller(system, policy, ["restaurants", "hotels", "taxi"])
    caller.book(ROW, DETAILS, domain="restaurants")
    assert caller.say('inform(type="taxi")').subtask == "taxi"
    there = "inform(destination=@restaurants.name,date=@restaurants.date)"
    review = caller.say(there, 'inform(departure="Pier 2",time="18:30")')
    assert review.entity is None
    assert details(review) == {
        "destination": "Badger Larder",
        "departure": "Pier 2",
        "date": "2030-06-01",
        "time": "18:30",
    }


def test_fixed_rules_propose_a_linked_value_and_never_assume_it(system):
    caller = Caller(system, "rules", ["trains", "inns"])
    caller.say('inform(destination="York",date="2030-06-03")')
    assert caller.say('inform(type="inn")').act_string == 'confirm(city="York")'
    assert caller.say("affirm()").act.type == "offer"
    assert caller.say("begin(book)").act_string == 'confirm(arrival="2030-06-03")'
    assert caller.say("negate()").act_string == "request(arrival)"


def test_a_clash_is_said_and_settled_before_the_review(system, policy):
    caller = Caller(system, policy, ["trains", "inns"])
    caller.say('inform(destination="York",date="2030-06-03")')
    clash = caller.say(STAY, 'inform(arrival="2030-06-02")')
    assert (clash.act_string, "is before" in clash.text) == ("request(arrival)", True)
    review = caller.say('inform(arrival="2030-06-04")')
    assert details(review) == {
        "arrival": "2030-06-04", "nights": "1", "guest": "Ann Lee", "mobile": "0161 496 0000",
    }  # fmt: skip
    assert caller.say("affirm()", confidence=0.6).call is None
    assert details(caller.say("affirm()"))["mobile"] == "0161 496 0000"


@pytest.mark.parametrize("then", ["thankyou()", "bye()"])
def test_when_the_train_changes_the_inn_is_offered_the_change_once(system, policy, then):
    caller = Caller(system, policy, ["trains", "inns"])
    caller.say('inform(destination="York",date="2030-06-01")')
    caller.book(STAY, 'inform(arrival="2030-06-01")')
    assert types(caller.say('inform(date="2030-06-03")')) == ["notice", "offer"]
    offer = caller.say(then)
    assert (offer.review.kind, details(offer)["arrival"]) == ("change", "2030-06-03")
    assert "stays as it was" in caller.say("negate()").text
    assert types(caller.say("bye()")) == ["bye"]


def test_what_a_transaction_does_not_allow_is_said(system, policy):
    caller = Caller(system, policy, ["trains"])
    caller.say('inform(destination="York",date="2030-06-01")')
    caller.book("inform(people=2)")
    assert "cannot change" in caller.say("change(people=3)").text
    assert len(caller.calls) == 1


def test_of_several_transactions_the_user_picks_one_and_a_house_rule_binds(system, policy):
    caller = Caller(system, policy, ["bank"])
    assert caller.say("hello()").act.type == "select"
    assert caller.say("choose(option=1)").act.type == "request"
    assert caller.say('inform(amount="12.50",payee="Bo")').act_string == 'confirm(amount="12.5")'
    assert caller.say("affirm()").review.transaction == "transfer"
    assert details(caller.say("affirm()")) == {"amount": 12.5, "payee": "Bo"}
    caller.answer()
    assert caller.say("begin(freeze)").choices == ["debit", "credit"]


def test_no_to_anything_else_ends_the_call_after_two_bookings(system, policy):
    caller = Caller(system, policy, ["restaurants", "hotels"])
    caller.book(ROW, DETAILS, domain="restaurants")
    caller.book('inform(name="Alder Grand",arrival="2030-06-01",nights=2,people=4)')
    assert caller.say("negate()", "thankyou()").act.type == "bye"


def test_a_refused_row_can_be_booked_once_it_is_asked_for_by_name(system, policy):
    caller = Caller(system, policy, ["restaurants"])
    offer = caller.say('inform(food="caribbean",area="centre",pricerange="cheap")', "begin(book)")
    assert caller.say("negate()").act.type == "nomore"
    caller.say(f'inform(name="{offer.entity["name"]}")')
    assert caller.say(DETAILS).review.row == offer.entity
