"""Makes an n-best list of a sentence's statements, by what it does and what it answers."""

from nextact.dialogue.domain.wishes import DONTCARE
from nextact.dialogue.state.acts import Act, Item
from nextact.dialogue.state.belief import LIKELY
from nextact.dialogue.state.draft import CHANGE_OR_ANOTHER
from nextact.dialogue.state.ledger import CANCEL, CHANGE
from nextact.reading.words.guesses import (
    GUESS,
    LEANING,
    SURE_FROM,
    confidence_of,
    jointly,
    scaled,
    surely,
)
from nextact.reading.words.lexicon import NOUN
from nextact.reading.words.sentence import Sentence, Statement
from nextact.reading.words.unread import is_unread, unread_words

Readings = list[tuple[tuple[Act, ...], float]]

_MAX_READINGS = 10
_PLAIN = {
    "hello": "hello", "thanks": "thankyou", "repeat": "repeat", "restart": "restart",
    "human": "human", "wait": "wait", "bye": "bye",
}  # fmt: skip
_ORDER = (
    "affirm", "negate", "ack", *_PLAIN.values(), "reqalts", "inform", "change", "begin", "cancel",
    "confirm", "prefer", "choose", "reqlist", "request", "compare", "status", "topic",
)  # fmt: skip
# A word of approval is a yes to these.
_PROPOSALS = ("confirm", "unavailable", "nomatch", "ask yesno")
# Beside one of these, a yes to a review is none.
_RESERVATIONS = ("no", "unsure", "other", "wait", "repeat", "restart", "human", "change", "cancel")
# No detail of these types can be left open.
_CALLERS_OWN = ("text", "person", "phone", "email")
_DETAILS = ("date", "time", "people", "number")
# A yes leads to a call, so the tagger must also be sure that there is no reservation.
_NO_RESERVATION_BELOW = 0.25
_MAY_ASK_FOR_A_LIST = 0.1


class Composer:
    def __init__(self, sentence: Sentence) -> None:
        self._sentence, self._setting, self._says = sentence, sentence.setting, sentence.says
        self._context = sentence.setting.context
        self._statements = sentence.statements
        # The words that might matter and were not read.
        self.unread = [*unread_words(sentence)]

    def readings(self) -> Readings:
        """The likeliest first."""
        self._leave_open()
        self._drop_idle_checks()
        self._part_rival_details()
        self._ask_about_booking()
        self._ask_about_rows()
        self._ask_for_a_report()
        has_content = bool(self._statements)
        if not has_content and self._names_the_domain():
            domain, has_content = self._setting.domain, True
            self._statements.append(
                Statement("inform", surely(Item(domain.noun_slot, domain.noun)))
            )
        self._doubt_statements()
        if self._context in ("review", "cancelling"):
            self._answer_review()
        else:
            self._answer(has_content)
        self._add_plain_acts(has_content)
        return self._combined()

    def _add(self, act: str, tag: str, *items: Item) -> None:
        self._statements.append(Statement(act, [(items, confidence_of(self._sentence.acts[tag]))]))

    def _doubt_statements(self) -> None:
        """Unread words make all unsure. What stands right beside them may be a part of them."""
        spans = [span for span in self._sentence.spans if span.is_meant]
        edges = {
            n for span in spans if is_unread(self._sentence, span) for n in (span.start, span.end)
        }
        beside = {span.start for span in spans if edges & {span.start, span.end}}
        # At a review, the Friday of "read my diary for Friday" may be no correction.
        is_stray = self._context == "review" and not self._says("yes", "no", "change")
        is_stray = is_stray and self._has_strange_words()
        for place, own in enumerate(self._statements):
            is_guess = own.order[1] in beside or (is_stray and own.act == "inform")
            share = GUESS if is_guess else LEANING if self.unread else 1.0
            self._statements[place] = own._replace(rivals=scaled(own.rivals, share))

    def _has(self, *acts: str) -> bool:
        return any(statement.act in acts for statement in self._statements)

    def _names_the_domain(self) -> bool:
        # The "doctor" of "I'd like to see a doctor" is a slot's name, and yet what is sought.
        spans = self._sentence.spans
        nouns = [s for s in spans if NOUN in s.meanings or (s.kind == "thing" and s.slots("label"))]
        is_new = not self._setting.history.turns or self._context == "more"
        is_alone = not self._says("yes", "no", "ok", "thanks", "bye", "question", "wait", "status")
        return any(span.role == "want" for span in nouns) and (is_new or is_alone)

    def _leave_open(self) -> None:
        """ "Whatever" is about what was asked, or about the wish that nothing fits."""
        setting, told = self._setting, {item.slot for item in self._sentence.told}
        slots = [setting.prompted.name] if setting.prompted else []
        if self._context == "nomatch":
            wishes = {slot: setting.belief.leading(slot) for slot in setting.domain.search_slots}
            held = [slot for slot, wish in wishes.items() if wish and wish != DONTCARE]
            slots = sorted(held, key=lambda s: bool(setting.domain.catalogue.having(s, wishes[s])))
        if not slots or slots[0] in told or any(i.value == DONTCARE for i in self._sentence.told):
            return
        is_own = bool(setting.prompted and setting.prompted.type in _CALLERS_OWN)
        if (is_own and self._says("any")) or (
            setting.is_asked_for_a_key and self._says("any", "unsure")
        ):
            # "I don't know" is to say that the caller does not have it.
            self._sentence.acts["no"] = 1.0
        elif self._says("any") and self._sentence.may_leave_open:
            self._add("inform", "any", Item(slots[0], DONTCARE))
        elif self._says("no") and self._context == "ask value" and not self._statements:
            self._statements.append(Statement("inform", [((Item(slots[0], DONTCARE),), GUESS)]))

    def _drop_idle_checks(self) -> None:
        """With no booking, the day of "is it open on Sunday?" is no question of its own."""
        setting = self._setting
        for own in [each for each in self._statements if each.act == "confirm"]:
            if own.items[0].slot in setting.domain.details and not setting.details:
                self._statements.remove(own)
                self._statements += [] if self._has("request") else [own._replace(act="inform")]

    def _part_rival_details(self) -> None:
        """A detail holds one value, so "Friday or Saturday" is two guesses."""
        for name in self._setting.domain.details:
            own = [
                s for s in self._statements if s.act == "inform" and s.items[0][::2] == (name, "=")
            ]
            if len(values := dict.fromkeys(each.items for each in own)) > 1:
                self._statements[:] = [each for each in self._statements if each not in own]
                rivals = [(items, min(1 / len(values), GUESS)) for items in values]
                self._statements.append(Statement("inform", rivals))

    def _ask_about_booking(self) -> None:
        setting, told = self._setting, self._sentence.told
        if not setting.domain.transactions:
            return
        details = [item for item in told if item.slot in setting.domain.details]
        is_booked = bool(setting.booked) and not setting.is_in_booking
        # It may have been made in an earlier call, and the turn then finds it.
        is_elsewhere = bool(setting.domain.findable) and not setting.is_in_booking
        # Beside wishes alone, a doubtful "change" is likelier a new search.
        is_elsewhere &= not self._is_a_search() or self._sentence.acts["change"] >= SURE_FROM
        refuses_what_is_booked = any(
            op == "!=" and setting.details.get(slot) == value for slot, value, op in details
        )
        if setting.is_finding and self._has_no_booking():
            self._statements.append(Statement("begin", surely()))
        elif self._says("cancel") and self._context != "cancelling":
            self._add("cancel", "cancel", *[Item("all")] * self._says("all"))
        elif (is_booked or is_elsewhere) and (
            self._says("change") or self._has("change") or refuses_what_is_booked
        ):
            self._retype("inform", "change")
            is_sure = told or self._has("change") or self._sentence.acts["change"] >= SURE_FROM
            self._statements.append(Statement("change", [((), 1.0 if is_sure else GUESS)]))
        elif self._says("change") and not (
            told or self._says("yes", "other") or self._has("change")
        ):
            self._add("change", "change")
        elif self._says("book") and self._context not in ("review", "cancelling"):
            named = {slot for span in self._sentence.spans for slot in span.slots("begin")}
            self._add("begin", "book", *map(Item, named if len(named) == 1 else ()))
        elif self._says("other") and (
            setting.prompt == CHANGE_OR_ANOTHER or (is_booked and not setting.domain.has_catalogue)
        ):
            self._add("begin", "other")

    def _has_no_booking(self) -> bool:
        """ "I haven't booked", "a new lesson" or "no, piano lessons", but not "a new time"."""
        words, language = self._sentence.words, self._setting.language
        mentions = self._sentence.tagged.mentions[self._setting.domain.name]
        names_a_slot = any(m.kind in ("label", "asks") for own in mentions for m in own.meanings)
        is_about_it = names_a_slot or self._says("change", "cancel", "status", "question")
        is_new = words.has_any(language.new) or (self._says("no") and self._is_a_search())
        return (is_new and not is_about_it) or words.has_any(language.unbooked)

    def _is_a_search(self) -> bool:
        """Whether it states wishes, and says nothing of when or for whom."""
        told, fields = self._sentence.told, self._setting.fields
        return bool(told) and all(fields[item.slot].type == "choice" for item in told)

    def _ask_about_rows(self) -> None:
        if not self._setting.domain.has_catalogue or self._has(
            "begin", "cancel", "change", "choose"
        ):
            return
        # A new wish does not refuse the row, which may fit it, unless the user says so.
        words, told = self._sentence.words, self._sentence.told
        is_said = all(item.op != "=" for item in told) or words.has_any(
            words.language.another | words.language.someone_else
        )
        is_refused = is_said and self._says("other") and not self._says("restart")
        has_row = self._setting.has_offer or self._setting.is_in_booking
        if self._asks_for_a_list():
            self._statements.append(Statement("reqlist", surely()))
        elif is_refused and (has_row or self._context == "list"):
            self._retype("inform", "reqalts")
            self._add("reqalts", "other")
        elif self._says("list") and not self._has("request"):
            self._add("reqlist", "list")

    def _asks_for_a_list(self) -> bool:
        """Beside a wish, the tagger only half hears "what do you have?"."""
        words, language = self._sentence.words, self._setting.language
        is_said = words.has_any(language.listing)
        is_plain = language.another.isdisjoint(words.plain) and not self._has("request")
        return is_said and is_plain and self._sentence.acts["list"] > _MAY_ASK_FOR_A_LIST

    def _ask_for_a_report(self) -> None:
        """ "Which is cheaper?" and "did you book it?" leave the wishes as they are."""
        if self._has("topic", "begin") and not self._has("compare"):
            return
        if self._says("compare") or self._has("compare"):
            self._retype("request", "compare")
            kept = [own for own in self._statements if own.act not in ("inform", "confirm")]
            checked = (item for own in self._statements if own not in kept for item in own.items)
            slots = [Item(item.slot) for item in checked if item.slot in self._setting.domain.slots]
            self._statements[:] = [*kept, Statement("compare", surely(*slots[:1]))]
        elif self._says("status") or self._asks_about_an_earlier_booking():
            if not self._setting.booked:
                self._statements[:] = [own for own in self._statements if own.act != "request"]
            if not self._has("request", "cancel", "change"):
                self._statements.append(Statement("status", surely()))
        unknown = (span for span in self._sentence.open("name") if not span.is_read)
        if self.unread and any(unknown):
            # A question about a name that was not read is not one about the row on offer.
            self._statements[:] = [
                s for s in self._statements if s.act not in ("request", "confirm")
            ]

    def _asks_about_an_earlier_booking(self) -> bool:
        """ "When is my appointment?", in a call that has no row and no booking yet."""
        setting = self._setting
        asks = any(span.role == "ask" and span.kind == "slot" for span in self._sentence.spans)
        is_mine = not setting.language.mine.isdisjoint(self._sentence.words.plain)
        is_findable = bool(setting.domain.findable) and not self._has("begin")
        return asks and is_mine and is_findable and not (setting.has_offer or setting.is_in_booking)

    def _retype(self, old: str, new: str) -> None:
        self._statements[:] = [s._replace(act=new) if s.act == old else s for s in self._statements]

    def _answer(self, has_content: bool) -> None:
        context, prompted = self._context, self._setting.prompted
        is_told = bool(prompted) and any(
            i.slot == prompted.name for i in self._sentence.told if prompted
        )
        if self._has("reqalts", "choose", "cancel") or self._says("wait"):
            return
        if context.startswith("ask") and (is_told or (has_content and context != "ask yesno")):
            return
        if has_content and max(self._sentence.acts["yes"], self._sentence.acts["no"]) < SURE_FROM:
            # After a question, the tagger half hears an answer in any new wish.
            return
        is_about_row = context == "offer"
        if self._says("no") and not (is_about_row and self._says("ok", "bye")):
            is_refused = self._setting.prompt.type == "offer" and not has_content
            if context in ("booked", "more") and self._says("unsure"):
                # A doubtful no to "anything else?" must not end the call.
                self._sentence.acts["no"] = GUESS
            self._add("reqalts" if is_refused else "negate", "no")
        elif context == "nomatch" and self._says("book") and not self._sentence.told:
            self._add("affirm", "book")
        elif self._says("yes") and not is_about_row:
            is_doubtful = self._says("unsure") or (not has_content and self._has_strange_words())
            sure = GUESS if is_doubtful else confidence_of(self._sentence.acts["yes"])
            self._statements.append(Statement("affirm", [((), sure)]))
        elif self._says("yes", "ok", "no") and not has_content:
            is_agreed = context in _PROPOSALS and not self._says("unsure")
            self._statements.append(Statement("affirm" if is_agreed else "ack", surely()))

    def _answer_review(self) -> None:
        setting, acts = self._setting, self._sentence.acts
        draft = setting.draft
        own = draft.kind if draft and draft.kind in (CANCEL, CHANGE) else "book"
        if self._says("no") and not self._has("cancel", "reqalts", "change"):
            return self._add("negate", "no")
        reviewed = {
            **(setting.row or {}),
            **{slot: value for slot, value, _ in setting.prompt.items},
        }
        differs = any(
            op != "=" or reviewed.get(slot) != value for slot, value, op in self._sentence.told
        )
        yes = max(acts["yes"], acts[own])
        reserved = max(acts[act] for act in _RESERVATIONS if act != own)
        if yes < LIKELY or reserved > LIKELY or differs or self._has("change", "prefer"):
            return None
        # "Yes, my sister arrives on Saturday" may be a correction after all.
        has_aside = any(s.kind in _DETAILS and not s.is_read for s in self._sentence.spans)
        is_plain = not (
            self.unread
            or has_aside
            or self._has_strange_words()
            or self._sentence.words.is_cut
            or self._says("question")
        )
        is_sure = is_plain and yes >= SURE_FROM and reserved < _NO_RESERVATION_BELOW
        transaction = setting.domain.transactions.get(draft.transaction) if draft else None
        doubtful = min(GUESS, transaction.yes_above if transaction else GUESS)
        return self._statements.append(Statement("affirm", [((), 1.0 if is_sure else doubtful)]))

    def _has_strange_words(self) -> bool:
        """The tagger takes "lock every door" for a go-ahead, as it has the shape of one."""
        sentence, words = self._sentence, self._sentence.words
        spans = (span for span in sentence.spans if span.is_read or span.meanings)
        read = {place for span in spans for place in range(span.start, span.end)}
        others = (word for place, word in enumerate(words.typed) if place not in read)
        is_a_question = words.plain[0] in words.language.asking and "about" not in words.plain[:2]
        return is_a_question or not all(map(sentence.tagged.tagger.is_of_a_yes, others))

    def _add_plain_acts(self, has_content: bool) -> None:
        # A goodbye would cut off an answer, or the call that a yes leads to.
        goes_on = has_content or (self._has("affirm") and self._context in ("review", "cancelling"))
        idle = {"bye": goes_on, "wait": has_content, "thanks": self._has("reqalts")}
        # "Sorry, what was it called?" is answered, and needs no repeat.
        idle["repeat"] = self._has("request")
        for tag, act in _PLAIN.items():
            if self._says(tag) and not idle.get(tag):
                self._add(act, tag)

    def _combined(self) -> Readings:
        found, ordered = [], sorted(self._statements, key=lambda own: own.order)
        parts = [[(((own.act, items),), p) for items, p in own.rivals] for own in ordered]
        for chosen, probability in jointly(parts):
            by_act: dict[str, dict[Item, None]] = {}
            for act, items in (pair for own in chosen for pair in own):
                by_act.setdefault(act, {}).update(dict.fromkeys(items))
            if by_act and probability:
                found.append(
                    (tuple(Act(a, (*by_act[a],)) for a in _ORDER if a in by_act), probability)
                )
        found.sort(key=lambda each: -each[1])
        return [((*acts, *self._sentence.later), p) for acts, p in found[:_MAX_READINGS]]
