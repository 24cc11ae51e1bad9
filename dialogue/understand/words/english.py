"""The English that belongs to no domain. Patterns match plain words joined by spaces."""

import re

BREAKS = frozenset(",;.?!")
CLAUSE_ENDS = BREAKS | {"and", "but", "with"}

_SMALL = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen
fifteen sixteen seventeen eighteen nineteen"""
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_NUMBERS = {word: number for number, word in enumerate(_SMALL.split())}
_NUMBERS |= {word: 10 * number for number, word in enumerate(_TENS.split(), start=2)}
_TO_99 = r"(?:(?:{})(?:[ -](?:{}))?|{})\b".format(
    *("|".join(words) for words in (_TENS.split(), _SMALL.split()[1:10], _SMALL.split()))
)
_TO_999 = rf"(?:(?:a|{_TO_99}) hundred(?: (?:and )?{_TO_99}(?! hundred))?|{_TO_99})"
NUMBER_IN_WORDS = rf"(?:(?:a|{_TO_999}) thousand(?: {_TO_999})?|{_TO_999})"
MERIDIEM = r"[ap]\.m\b\.?"


def as_digits(number_in_words: str) -> str:
    total = 0
    for word in re.split("[ -]", number_in_words):
        if word == "hundred":
            total += 100 * (total % 1000 or 1) - total % 1000
        elif word == "thousand":
            total = 1000 * (total or 1)
        else:
            total += _NUMBERS.get(word, 0)
    return str(total)


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Alone, one of these is a value only if its slot was asked for or named.
COMMON = _words(
    """a about after again all also am an and another any anything are as at be before but by bye
    can close could do does dont else for from get give go going good goodbye great has have
    hello hi how i id if im in is it its just kind like look looking me might mind more much my
    need no none not now of ok okay on one or other part place please prefer rather really
    should so some something somewhere sort sounds tell than thank thanks that thats the their
    them then there they thing think this to too town want was we well what whats when where
    which who will with without would y n yes you your true false under over ones"""
)
ARTICLES = _words("a an the")
# After one of these, "one" is a thing and no number: "the red one".
DETERMINERS = ARTICLES | _words("that this another any which next some")
THING = re.compile("(?:the )?one")
NEGATIONS = _words(
    """no not non less without except never nothing neither dont isnt shouldnt cant wont
    hate dislike avoid"""
)
# With one of these, a negation is none: "I don't mind Thai".
UNCONCERNED = _words("mind care know matter why")
# A number before one of these is no slot's value.
COUNTED = _words("people persons adults children guests nights days")
INDIFFERENT = _words("any whatever whichever")
# How people ask for what catalogues commonly call otherwise.
ASKED_FOR_AS = {
    "address": ("where is it", "wheres it", "where is that", "where are they", "location"),
    "phone": ("telephone", "call them", "their number", "the number"),
    "postcode": ("post code", "zip", "zip code", "postal code"),
    "price": ("how much", "cost", "costs", "priced"),
    "rate": ("how much", "cost", "costs", "price"),
    "hours": ("open", "opens", "it close", "they close", "closes"),
    "website": ("web site", "url", "link"),
    "colour": ("color",),
    "rating": ("rated", "stars", "star"),
    "departure": ("leave", "leaves", "leaving", "depart", "departs", "departing"),
    "arrival": ("arrive", "arrives", "arriving"),
}
COUNTRIES = {
    "french": "france", "spanish": "spain", "american": "united states", "greek": "greece",
    "swiss": "switzerland", "dutch": "netherlands", "british": "united kingdom",
    "german": "germany", "thai": "thailand", "chinese": "china", "polish": "poland",
}  # fmt: skip
# The rest, as in "Brazilian" and "Portuguese".
NATIONALITY_ENDING = re.compile(r"(?<=\w{4})(?:ian|an|uese|ese|ish)$")
PLURAL = re.compile(r"[a-z]{3}s$")
# From a singular to its plural, or back. "Paris" and "Swiss" are no plurals.
OTHER_NUMBER = tuple(
    (re.compile(f"(?<=[a-z]{{2}}){ending}$"), other)
    for ending, other in (
        ("(?<=[a-z])(?<![sui])s", ""),
        ("(?<!s)", "s"),
        ("ies", "y"),
        ("ves", "f"),
        ("ves", "fe"),
        ("fe?", "ves"),
        ("(?:(?<=[sxo])|(?<=[cs]h))es", ""),
        ("(?<![aeiou])y", "ies"),
        ("(?:(?<=[sxo])|(?<=[cs]h))", "es"),
    )
)
COMPARED_ENDING = re.compile(r"(?<=\w{4})(?:er|est)$")

# What a slot is about, by a word of its label or by its unit.
MONEY = _words("price cost fare rate fee rent £ $ € ¥ ₹ gbp usd eur pounds quid dollars euros")
ORIGIN = _words("country origin nation nationality")
# The slot of a place that fits several.
WAYS = {"from": _words("from departure origin"), "to": _words("to destination arrival")}
_RATING = _words("rating stars score")
_WEIGHT = _words("weight g kg lb oz")
_DURATION = _words("duration runtime min minutes hours")
_LENGTH = _DURATION | _words("length distance km miles")
_SIZE = _words("size capacity volume area")
_DISTANCE = _words("distance km miles")
_AGE = _words("year vintage date")
WHEN = _AGE | {"time"}
# A direction, and what it is about. With no topic, a label or the question must tell.
EXTREMES: dict[str, tuple[str, frozenset[str]]] = {
    phrase: (direction, topic)
    for topic, lowest, highest in (
        (MONEY, "cheapest|least expensive", "most expensive|dearest|priciest"),
        (WHEN, "earliest|soonest", "latest"),
        (_AGE, "oldest", "newest|most recent|youngest"),
        (_RATING, "worst", "best|top"),
        (_WEIGHT, "lightest", "heaviest"),
        (_LENGTH, "shortest", "longest"),
        (_DURATION, "quickest|fastest", "slowest"),
        (_SIZE, "smallest", "biggest|largest"),
        (_DISTANCE, "nearest|closest", "farthest|furthest"),
        (frozenset[str](), "lowest|least|fewest", "highest|most"),
    )
    for direction, phrases in (("lowest", lowest), ("highest", highest))
    for phrase in phrases.split("|")
}
# "The best price" is the lowest.
JUDGEMENTS = _words("best top worst")
# Without a label, these say nothing: "most of all".
NEEDS_A_LABEL = _words("least fewest most top")

# Before a quantity: an operator, and what it is about.
BOUNDS: dict[str, tuple[str, frozenset[str]]] = {
    phrase: (op, topic)
    for op, topic, phrases in (
        ("<", frozenset[str](), "<|under|below|less than|fewer than|lower than"),
        ("<=", frozenset[str](), "<=|≤|at most|up to|within|max|maximum|no more than"),
        (">", frozenset[str](), ">|over|above|more than|greater than|higher than"),
        (">=", frozenset[str](), ">=|≥|at least|min|minimum|no less than|no fewer than"),
        ("<", MONEY, "cheaper than|less expensive than"),
        (">", MONEY, "dearer than|more expensive than"),
        ("<", _LENGTH, "shorter than"),
        (">", _LENGTH, "longer than"),
        ("<", _WEIGHT, "lighter than"),
        (">", _WEIGHT, "heavier than"),
        ("<", _SIZE, "smaller than"),
        (">", _SIZE, "bigger than|larger than"),
        ("<", WHEN, "before|earlier than|older than"),
        ("<=", WHEN, "by|until|no later than"),
        (">", WHEN, "after|later than|newer than"),
        (">=", WHEN, "since|no earlier than"),
    )
    for phrase in phrases.split("|")
}
# After a quantity.
BOUNDS_AFTER = {
    phrase: op
    for op, phrases in (
        ("<=", "or less|or fewer|or under|or below|or lower|or cheaper|or earlier|or before"),
        ("<=", "and under|and below|at most|at the most|at the latest|max|maximum|tops"),
        (">=", "or more|or over|or above|or higher|or better|or later|or after|and up"),
        (">=", "and over|and above|at least|at the earliest|minimum|onwards"),
    )
    for phrase in phrases.split("|")
}
RANGE_OPENS, RANGE_GOES_ON, ROUGHLY = "between|from", "and|to|until", "about|around|roughly"
TIME = r"\d\d?(?:[:.]\d\d)? ?[ap]m|\d\d?:\d\d(?::\d\d)?|noon|midday"
OCLOCK = "oclock"
_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_DAY = r"\d\d?(?:st|nd|rd|th)?"
DATE_IN_WORDS = rf"(?:{_DAY} {_MONTH}|{_MONTH} {_DAY})(?: ,)? \d{{4}}"


def _any_of(phrases: str, start: str = r"\b") -> re.Pattern[str]:
    return re.compile(rf"{start}(?:{phrases})\b")


QUESTION = _any_of(
    "what|whats|which|where|wheres|when|who|how|does|is it|is that|tell me|give me|know"
)
CHECKING = _any_of("is it|is that|is this|does it|does that|do they|has it|are they")
DONT_CARE = _any_of(
    "(?:dont|do not) (?:really )?(?:care|mind|know)|(?:doesnt|does not) matter|no preference"
    "|no idea|not (?:fussy|bothered|sure)|whatever|whichever|dontcare|surprise me"
)
# These shrug only where nothing else is said.
ANYTHING = _any_of("any|anything|anywhere|either")
ALL_BUT = re.compile(r"\b(?:any\w*|all) but(?: the)?$|\b(?:other than|instead of)(?: the)?$")
LEAST = re.compile(r"(?<!\bat )\bleast$")
NOT_WANTED = re.compile(r"no$|(?:(?:is|are) )?(?:not|isnt|arent) (?!bad|a problem)|unnecessary")
ALTERNATIVE = _any_of(
    "(?:something|anything|what|somewhere|anywhere) else|another|others?|different|alternatives?"
    "|next ones?|more options"
)
MORE_OF_A_LIST = _any_of("more|next|none|neither")
REFUSAL = _any_of(
    "not (?:that|this)(?: one)?(?= [,;.!]|$)|(?:dont|do not) (?:like|want) (?:it|that|this)"
    "(?: one)?(?= [,;.!]|$)|not for me|no good|not interested"
)
LIST = _any_of(
    r"(?:what|which) (?:\S+ ){0,3}(?:do you (?:have|sell|offer)|have you got|are there|is there"
    "|(?:are|is) available)|whats (?:available|on offer)|(?:the|my|some) (?:options|choices)"
    "|list|show me (?:all|everything|what you have)"
)
WAIT = _any_of(
    "(?:hang|hold) on|wait|let me (?:think|check|see)|bear with me"
    "|(?:(?:just|give me|wait|on) (?:a|1|one)|^1) (?:moment|second|sec|minute)|1 moment"
)
_PERSON = "(?:person|human|agent|operator|representative|manager)"
_PLACES = ("first|1st", "second|2nd", "third|3rd", "fourth|4th", "fifth|5th", "sixth|6th")
PLACES = {word: n for n, words in enumerate(_PLACES, start=1) for word in words.split("|")}
LAST = "last"
OPTION = _any_of(rf"({'|'.join(PLACES)}|{LAST})( one| option)?|(?:option|number) (\d\d?)")
YES = _any_of(
    r"yes|yeah|yep|yup|y|sure|of course|i do(?! not)|correct"
    r"|right(?! \w)|exactly|thats right|thats correct",
    "^",
)
FINE = _any_of("ok|okay|fine|good|great|perfect|nice|lovely|alright")
NO = _any_of("no(?! idea| preference)|nope|nah|n|wrong|not really|thats wrong|nothing", "^")
# Acts that a phrase anywhere makes.
PLAIN_ACTS = {
    "bye": _any_of("bye|goodbye|thats all|that is all|see you|im done"),
    "thankyou": _any_of("thanks|thank you|cheers"),
    "hello": _any_of("hello|hi|hey|good morning|good afternoon|good evening", "^"),
    "repeat": _any_of("repeat|pardon|say (?:that|it) again|come again"),
    "restart": _any_of("start (?:over|again)|restart"),
    "human": _any_of(
        rf"(?:speak|talk) (?:to|with) (?:someone|somebody|(?:\w+ ){{0,2}}{_PERSON})"
        f"|(?:get me|give me|want|need|through to|me to) an? {_PERSON}|(?:real|live) {_PERSON}"
        f"|^(?:an? )?{_PERSON}(?=(?: ,)?(?: please)?(?: [.!?])?$)"
    ),
}
# The words of these are not taken for a misspelt value, nor their numbers for quantities.
SET_PHRASES = (*PLAIN_ACTS.values(), WAIT, OPTION, REFUSAL, DONT_CARE)
