"""The words about one domain, while their spans are turned into statements."""

from collections.abc import Iterator, Sequence
from math import inf
from typing import NamedTuple

from nextact.dialogue.state.acts import Act, Item
from nextact.dialogue.state.belief import LIKELY
from nextact.models.reader.labels import DIRECTIONS
from nextact.reading.words.fields import Field
from nextact.reading.words.guesses import GUESS, ROLE_SURE_FROM, Rivals, confidence_of, scaled
from nextact.reading.words.mentions import BREAKS, Mention
from nextact.reading.words.setting import Setting
from nextact.reading.words.spans import Span, Tagged

# How many words may stand between a label and the value that follows it.
_LABEL_REACH = 4
# How many words may stand between a value and a word that tells against it.
_CUE_REACH = 5
_VOUCHED_FOR = 0.7

# Each slot that a span may be about, with its probability.
Weighted = list[tuple[Field, float]]


class Statement(NamedTuple):
    """The items that a span adds to an act of this type."""

    act: str
    rivals: Rivals
    # Its place among an act's items: the quantities come first, and each group is as it was said.
    order: tuple[bool, int] = (True, 0)

    @property
    def items(self) -> tuple[Item, ...]:
        """Those of its likeliest reading."""
        return self.rivals[0][0]


class Sentence:
    def __init__(self, tagged: Tagged, setting: Setting, earlier: Sequence[str] = ()) -> None:
        """`earlier` names the domains that the same utterance has been about so far."""
        self.tagged, self.words, self.setting = tagged, tagged.words, setting
        self.others = [*(setting.domains[name] for name in reversed(earlier)), *setting.others()]
        # The tagger has a view even of gibberish, which is worth nothing.
        is_language = any(
            tagged.tagger.knows(word) for word in self.words.typed if word not in BREAKS
        )
        self.acts = {act: p * is_language for act, p in tagged.tags.acts.items()}
        self.spans = tagged.spans_in(setting.domain.name)
        if not any(span.role == "want" for span in self.spans if span.kind != "thing"):
            for span in self.spans:
                # After "there is none", the second choice is the wish.
                span.role = "want" if span.role == "else" else span.role
        self.statements: list[Statement] = []
        # Each span's text with the items that it may stand for, to explain the reading.
        self.sources: list[tuple[str, tuple[Item, ...]]] = []
        # The further lines of an order.
        self.later: list[Act] = []
        # Each text that was only a guess at a value, with that value.
        self.guessed: list[tuple[str, Item]] = []

    def says(self, *acts: str) -> bool:
        return any(self.acts[act] > LIKELY for act in acts)

    def open(self, *kinds: str) -> Iterator[Span]:
        """The spans of these kinds that are meant, and that are neither read nor mentions."""
        for span in self.spans:
            if span.kind in kinds and span.is_meant and not (span.is_read or span.meanings):
                yield span

    def state(self, span: Span, rivals: Rivals, act: str = "") -> None:
        """The span is read, unless there are no rivals. Its role may refuse or question them."""
        if span.role == "not" and not act:
            is_plain = all(item.op == "=" for items, _ in rivals for item in items)
            rivals = [(tuple(i._replace(op="!=") for i in own), p) for own, p in rivals if is_plain]
        if rivals:
            is_asked, sure = span.role == "ask" and self.has_row, span.probability
            if not self.has_row and span.role in ("ask", "want"):
                # With nothing to ask about, both are a wish.
                sure += span.roles.get("ask" if span.role == "want" else "want", 0.0)
            is_answer = self.setting.context == f"ask {span.kind}"
            is_facility = any(self.setting.fields[slot].yes_no for slot in span.slots("label"))
            if span.role == "want" and (span.slots("value") or is_answer or is_facility):
                # To the tagger a value may be only mentioned, but mostly it is meant.
                sure += _VOUCHED_FOR * span.roles.get("aside", 0.0)
            sure = GUESS if self._is_contested(span) else confidence_of(sure, ROLE_SURE_FROM)
            rivals = scaled(rivals, sure)
            act = act or ("confirm" if is_asked else "inform")
            order = bool(span.meanings) and span.kind != "number", span.start
            self.statements.append(Statement(act, rivals, order))
            self.sources += ((span.text, items) for items, _ in rivals)
            span.is_read = True

    def _is_contested(self, span: Span) -> bool:
        """Whether a wanted value is near a word such as "not" or "too" that nothing explains."""
        if span.role != "want" or not span.meanings or span.kind == "name":
            return False
        plain, spans, cuts = self.words.plain, self.spans, BREAKS | self.words.language.joints
        start = max((n + 1 for n in range(span.start) if plain[n] in cuts), default=0)
        end = next((n for n in range(span.end, len(plain)) if plain[n] in cuts), len(plain))
        inside = {n for own in spans if own.is_meant for n in range(own.start, own.end)}
        near = range(max(start, span.start - _CUE_REACH), min(end, span.end + _CUE_REACH))
        is_explained = any(
            s.role not in ("want", "aside") and start <= s.start < end for s in spans
        )
        cues = [n for n in near if plain[n] in self.words.language.against and n not in inside]
        # The "no" of "no Thai then please" may answer the question.
        is_an_answer = cues == [0] and self.says("no", "other")
        return bool(cues) and not (is_explained or is_an_answer)

    @property
    def has_row(self) -> bool:
        """Whether there is one that a question could be about."""
        is_named = any(span.kind in ("name", "option") and span.is_meant for span in self.spans)
        return is_named or self.setting.has_offer or self.setting.context in ("list", "more")

    @property
    def may_leave_open(self) -> bool:
        """A recogniser's scraps, such as "um price range", do not say that it does not matter."""
        words, language = self.words, self.words.language
        named = {n for span in self.spans if span.meanings for n in range(span.start, span.end)}
        others = (n for n in range(len(words)) if n not in named)
        is_bare = all(words.are_ordinary(n, n + 1) for n in others)
        return not is_bare or not language.open.isdisjoint(words.plain)

    @property
    def told(self) -> list[Item]:
        return [item for each in self.statements if each.act == "inform" for item in each.items]

    def mentions_within(self, span: Span) -> Iterator[tuple[str, Mention]]:
        """Those of every domain, with the domain's name."""
        for name, mentions in self.tagged.mentions.items():
            yield from ((name, m) for m in mentions if m.start < span.end and span.start < m.end)

    def labelled(self, span: Span, fields: Sequence[Field]) -> list[Field]:
        """The fields that a label names: one in the span, or else the nearest beside it."""
        mentions = self.tagged.mentions[self.setting.domain.name]
        near = ((self._distance(mention, span), mention) for mention in mentions)
        for _, mention in sorted(each for each in near if each[0] <= _LABEL_REACH + 1):
            slots = {meaning.slot for meaning in mention.meanings if meaning.kind == "label"}
            if named := [field for field in fields if field.name in slots]:
                for label in self.spans:
                    label.is_read |= label.start == mention.start and label is not span
                return named
        return []

    def _distance(self, label: Mention, span: Span) -> float:
        """In words. A label that is another value's is out of reach."""
        values = [own for own in self.spans if own is not span and not own.slots("label")]
        if label.end <= span.start:
            is_used = any(own.is_read and own.start == label.start for own in self.spans)
            is_cut_off = any(label.end <= own.end and own.start < span.start for own in values)
            return inf if is_used or is_cut_off else span.start - label.end + 1
        if label.start < span.end:
            return 0
        # In "fare under 20 seats over 4", the seats lead on to the 4.
        leads_on = any(own.op != "=" and 0 <= own.start - label.end < 2 for own in values)
        is_near = label.start - span.end <= 2 * (span.kind == "number")
        return (_LABEL_REACH if leads_on else 1.5) if is_near else inf

    def likeliest(self, span: Span, fields: Sequence[Field]) -> Weighted:
        """Of several slots that could take the span: by its direction, its label, the question."""
        told = {item.slot for item in self.told if item.op != "!="}
        for narrowed in (
            [f for f in fields if f.kinds & {"from", "to"} == {span.direction}],
            self.labelled(span, fields),
            [field for field in fields if field.name not in told],
            [field for field in fields if field in self.setting.asked],
            [field for field in fields if field.kinds.isdisjoint(DIRECTIONS)],
        ):
            fields = [field for field in fields if field in narrowed] or fields
        return [(field, 1 / len(fields)) for field in fields]
