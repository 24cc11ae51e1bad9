"""The reader on the parts of Restaurants-8k, NLU++ and CLINC150 that it was not trained on."""

import json
from collections import Counter
from datetime import UTC, datetime
from pathlib import Path
from random import Random
from statistics import fmean
from tempfile import TemporaryDirectory

from nextact.benchmarks.scenes import NOW, Stage
from nextact.dialogue.decide.tuned import TunedRulePolicy
from nextact.dialogue.domain.domain import Domains
from nextact.dialogue.domain.folders import load_domains
from nextact.dialogue.state.acts import Act
from nextact.dialogue.state.inputs import Reader, SystemAct, TurnInput
from nextact.dialogue.state.memory import DialogueState
from nextact.reading.readers import passage_of, read_and_take_turn
from nextact.training.reader.corpora import is_held_out, is_unrelated, lines_in

_TABLE = """
format = 2
noun = "table"
detail.date.type = "date"
detail.time.type = "time"
detail.people.type = "integer"
detail.guest.type = "person"
transaction.book.needs = ["date", "time", "people", "guest"]
"""
# The confidences from which the turn asks about a topic, and answers it.
_ASKED, _SAID = 0.3, 0.65
_DRAWS = (3, 4, 5)
_ALSO_UNTRAINED = ("directions", "weather", "how_busy", "distance")
_NLUPP_NOW = datetime(2022, 3, 15, 9, tzinfo=UTC)


def score(reader: Reader, folder: Path) -> dict[str, float]:
    domains = _loaded(_TABLE)
    drawn = [topics(reader, folder, draw) for draw in _DRAWS]
    return {
        "details F1": _details_f1(reader, domains, folder),
        "dates and times": _dates_and_times(reader, domains, folder, is_alone=False),
        "dates and times alone": _dates_and_times(reader, domains, folder, is_alone=True),
        **_at_a_review(reader, folder),
        **topics(reader, folder),
        **{f"drawn {figure}": fmean(own[figure] for own in drawn) for figure in drawn[0]},
    }


def topics(
    reader: Reader, folder: Path, draw: int | None = None, is_for_tuning: bool = False
) -> dict[str, float]:
    """Twenty intents become topics, each with its first three sentences as examples.

    Without `draw`, they are the twenty that the tagger never saw. With it, they are drawn at random
    from those that it knows only as unrelated requests. One half of those, and of the sentences
    that are out of scope, is for choosing thresholds.
    """
    by_intent: dict[str, list[str]] = {}
    for line in lines_in(folder / "language/clinc.jsonl.gz"):
        by_intent.setdefault(line["intent"], []).append(line["text"])
    out_of_scope = by_intent.pop("oos")[is_for_tuning::2]
    names = [n for n in by_intent if is_unrelated(n) and is_held_out(n) == (draw is None)]
    if draw is None:
        names = [*names, *_ALSO_UNTRAINED][:20]
    else:
        names = Random(draw).sample(names[is_for_tuning::2], 20)
    asks = (f'topic.{n} = {{asks = {json.dumps(by_intent[n][:3])}, answer = "."}}' for n in names)
    domains = _loaded(_TABLE + "\n".join(asks))

    def heard(text: str) -> tuple[str, float]:
        passage = passage_of(DialogueState(), TurnInput(text=text, now=NOW), domains)
        guesses = reader.read([passage])[0].evidence
        assert isinstance(guesses, list)
        acts = [(act, p) for own, p, _ in guesses for act in own if isinstance(act, Act)]
        named = [(act.items[0].slot, p) for act, p in acts if act.type == "topic"]
        return named[0][0] if named else "", sum(p for _, p in named)

    inside = [(name, *heard(text)) for name in names for text in by_intent[name][3::3]]
    outside = [heard(text)[1] for text in out_of_scope]
    return {
        "topics": len(names),
        "answered": fmean(name == own and p >= _SAID for name, own, p in inside),
        "answered or asked about": fmean(name == own and p >= _ASKED for name, own, p in inside),
        "wrongly answered": fmean(name != own and p >= _SAID for name, own, p in inside),
        "out of scope answered": fmean(p >= _SAID for p in outside),
        "out of scope answered or asked about": fmean(p >= _ASKED for p in outside),
    }


def _loaded(domain_file: str) -> Domains:
    with TemporaryDirectory() as temporary:
        (Path(temporary) / "table.domain.toml").write_text(domain_file, encoding="utf-8")
        return load_domains([Path(temporary)])


def _details(reader: Reader, domains: Domains, text: str, asked: str) -> dict[str, str]:
    """The likeliest value of each detail that the reader hears at all."""
    prompt = SystemAct(f"request({asked})" if asked else "hello()", "table")
    given = TurnInput(text=text, system_act=prompt, now=_NLUPP_NOW)
    guesses = reader.read([passage_of(DialogueState(), given, domains)])[0].evidence
    assert isinstance(guesses, list)
    acts = (act for guess in reversed(guesses) for act in guess.acts if isinstance(act, Act))
    return {slot: v for act in acts for slot, v, _ in act.items if v and slot != "type"}


def _details_f1(reader: Reader, domains: Domains, folder: Path) -> float:
    right = total = 0
    for line in lines_in(folder / "language/restaurants8k.jsonl.gz"):
        if is_held_out(line["text"]):
            slots = (span["slot"] for span in line["spans"])
            labelled = {"guest" if "name" in slot else slot for slot in slots}
            asked = next(("guest" if "name" in slot else slot for slot in line["asked"]), "")
            read = _details(reader, domains, line["text"], asked).keys()
            right, total = right + len(read & labelled), total + len(read) + len(labelled)
    return 2 * right / total


def _dates_and_times(reader: Reader, domains: Domains, folder: Path, is_alone: bool) -> float:
    """Each answers a question, alone or in its sentence. Most of those are about banking."""
    forms = {"date": "{year}-{month:02}-{day:02}", "time": "{hour:02}:{minute:02}"}
    verdicts = []
    for line in lines_in(folder / "language/nlupp.jsonl.gz"):
        for slot, own in line.get("slots", {}).items():
            if slot in forms and is_held_out(line["text"]):
                read = _details(reader, domains, (own if is_alone else line)["text"], slot)
                verdicts.append(read.get(slot) == forms[slot].format(**own["value"]))
    return fmean(verdicts)


def _at_a_review(reader: Reader, folder: Path) -> dict[str, float]:
    stage, policy = Stage(reader), TunedRulePolicy()
    state, said, booked, changed = stage.scene("review")[0], Counter[str](), Counter[str](), 0
    before = state.subtasks["restaurants"].draft
    for line in lines_in(folder / "language/clinc.jsonl.gz"):
        text, intent = line["text"], line["intent"]
        group = "unrelated" if is_unrelated(intent) else intent
        if group == "unrelated" and not (is_held_out(intent) or intent == "oos"):
            continue
        if group == "unrelated" or (group in ("yes", "no", "maybe") and is_held_out(text)):
            given = TurnInput(text=text, now=NOW)
            turn = read_and_take_turn(policy, stage.domains, state, given, reader)
            said[group] += 1
            booked[group] += turn.said.act.type == "call"
            after = turn.state.subtasks["restaurants"].draft
            is_kept = (
                before
                and after
                and all(after.best(s)[0] == before.best(s)[0] for s in before.details)
            )
            changed += group == "unrelated" and not is_kept
    return {
        "yeses": said["yes"],
        "yeses that book": booked["yes"] / said["yes"],
        "others": said.total() - said["yes"],
        "others that book": booked.total() - booked["yes"],
        "unrelated that change the booking": changed / said["unrelated"],
    }
