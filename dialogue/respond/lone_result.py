"""The reply to a result that comes when its dialogue is gone. It tells the outcome, and ends."""

from typing import Any

from nextact.dialogue.domain.domain import Domain
from nextact.dialogue.phrases.voice import Voice
from nextact.dialogue.respond.booking_words import refusal_sentence, success_sentences
from nextact.dialogue.respond.reply import acts_body
from nextact.dialogue.respond.wording import without_control_characters
from nextact.dialogue.state.acts import Act, Item
from nextact.dialogue.state.ledger import CANCEL, FAILED, REFUSED, UNKNOWN, Result

_SESSION_GONE = {
    "code": "session_gone",
    "detail": "The result was taken, but the dialogue that made this call is no longer stored.",
}


def reply_to_lone_result(
    result: Result, kind: str, domain: Domain | None, locale: str
) -> dict[str, Any]:
    """For a call of this `kind`: the fields of a reply, but for its session, turn and policy."""
    act, sentences = _outcome(result, kind, Voice(domain, locale))
    reply = acts_body([act], domain.name if domain else None)
    if result.status == UNKNOWN:
        summary: dict[str, Any] = {"wishes": {}, "prefer": {}, "rows": {}}
        reply["handoff"] = {"reason": "backend", "summary": summary}
    text = without_control_characters(" ".join(sentences))
    return reply | {"text": text, "done": True, "warnings": [_SESSION_GONE]}


def _outcome(result: Result, kind: str, voice: Voice) -> tuple[Act, list[str]]:
    if result.status == UNKNOWN:
        return Act("handoff"), [voice.say("handoff_backend")]
    if result.status == REFUSED:
        return Act(REFUSED), [refusal_sentence(voice, result)]
    if result.status == FAILED:
        return Act(FAILED), [voice.say("failed")]
    if kind == CANCEL:
        return Act("cancelled"), [voice.say("cancelled")]
    facts = tuple(Item(*fact) for fact in result.facts.items())
    return Act("completed", facts), success_sentences(voice, kind, "", facts)
