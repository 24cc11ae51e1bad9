"""What an error may show of the request that it refuses, and of the session's last reply."""

import re

from nextact.dialogue.errors import NextactError
from nextact.dialogue.state.acts import Act, Item, parse_act
from nextact.service.log.contacts import HIDDEN, safe_id
from nextact.service.log.decisions import Json, logged_reply
from nextact.service.log.mask import Mask
from nextact.service.log.public import PublicTerms

# These parts of a reply are the service's own, or the catalogue's.
_PUBLIC = {
    "turn", "subtask", "entity", "entities", "matches", "choices", "relax", "proposal", "done",
    "policy",
}  # fmt: skip
_EXAMINED = {"session_id", "act", "acts", "act_string", "text", "call", "review", "explain"}
# As `quoted` writes it, cut off or not. An apostrophe within a word opens nothing.
_QUOTED = re.compile(r"""(?<!\w)(['"])((?:\\.|(?!\1).)*+)(?:\1|$)""")


def reply_in_an_error(reply: Json, mask: Mask) -> Json:
    """The reply itself, if it is known to hold nothing private. Otherwise a form with `redacted`
    set, which has no text, call or review, so that nobody acts on a stand-in."""
    said, explained = reply.get("acts") or [reply["act"]], reply.get("explain", {})
    written = (Act(act["type"], tuple(Item(**item) for item in act["items"])) for act in said)
    strings = [mask.act(str(act), reply["subtask"], is_own=True) for act in written]
    safe = {name: reply[name] for name in _PUBLIC & reply.keys()}
    safe["session_id"] = safe_id(reply["session_id"])
    if {name for name, part in reply.items() if part} <= _PUBLIC | _EXAMINED:
        logged = logged_reply(reply, strings, mask)
        heard = mask.data({name: explained.get(name) for name in ("belief", "heard")})
        if logged.pop("text", "") and "[private" not in str([logged, heard, safe["session_id"]]):
            # The user's own words may hold anything, even where nothing was read in them.
            return reply | (
                {"explain": explained | {"words": None}} if "words" in explained else {}
            )
    acts = [
        {"type": act["type"], "items": [item._asdict() for item in parse_act(text).items]}
        for act, text in zip(said, strings, strict=True)
    ]
    safe |= {"act": acts[-1], "acts": acts, "act_string": strings[-1]}
    return safe | {"text": "", "warnings": [], "redacted": True}


def safe_detail(error: NextactError, public: PublicTerms | None = None) -> str:
    """An error's message, without any contact. Given the domains' terms, it also loses any other
    quoted input but a misspelt name, common words, and a value that a public slot lists."""

    def shown(quote: re.Match[str]) -> str:
        text = quote[2]
        is_name = error.code.startswith(("unknown_", "policy_")) and " " not in text
        is_safe = public is None or is_name or public.may_quote(text, error.detail)
        is_safe &= error.code != "unknown_call" or text.startswith("c_")
        return quote[0] if is_safe and safe_id(text) == text else f"'{HIDDEN}'"

    # A path, such as `result.facts.NAME`, holds names that were sent, and is not in quotes.
    return safe_id(_QUOTED.sub(shown, error.detail))
