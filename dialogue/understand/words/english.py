"""The English that belongs to no domain. Patterns match `tokens` joined by spaces."""

import re
import unicodedata

BREAKS = frozenset(",;.?!")
_TOKEN = re.compile(r"\d+(?:[.,]\d+)*|[^\W\d_]+|[,;.?!]")
_DROPPED = re.compile("['\u2019\u0300-\u036f]")
_NUMBERS = "zero one two three four five six seven eight nine ten eleven twelve"
_DIGITS = {word: str(number) for number, word in enumerate(_NUMBERS.split())}


def tokens(text: str) -> list[str]:
    """Words, numbers and breaks, without case, accents or apostrophes."""
    return _TOKEN.findall(_DROPPED.sub("", unicodedata.normalize("NFKD", text).casefold()))


def as_digits(word: str) -> str:
    return _DIGITS.get(word, word)


def is_number(word: str) -> bool:
    return as_digits(word)[0].isdigit()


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
    which who will with without would y n yes you your true false"""
)
NEGATIONS = _words(
    "no not non less without except never nothing dont isnt shouldnt cant wont hate dislike avoid"
)
# With one of these, a negation is none: "I don't mind Thai".
UNCONCERNED = _words("mind care know matter why")
UNDER = _words("under below less most max maximum")
OVER = _words("over above more least min minimum")
# A number before one of these is no slot's value.
COUNTED = _words("people persons adults children guests nights days")
INDIFFERENT = _words("any whatever whichever")
# How people ask for what catalogues commonly call otherwise.
ASKED_FOR_AS = {
    "address": ("where is it", "wheres it", "where is that", "where are they", "location"),
    "phone": ("telephone", "call them", "their number", "the number"),
    "postcode": ("post code", "zip", "zip code", "postal code"),
    "price": ("how much", "cost", "costs"),
    "rate": ("how much", "cost", "costs", "price"),
    "hours": ("open", "opens", "it close", "they close", "closes"),
    "website": ("web site", "url", "link"),
    "colour": ("color",),
}
COUNTRIES = {
    "french": "france", "spanish": "spain", "american": "united states", "greek": "greece",
    "swiss": "switzerland", "dutch": "netherlands", "british": "united kingdom",
    "german": "germany", "thai": "thailand", "chinese": "china", "polish": "poland",
}  # fmt: skip
# The rest, as in "Brazilian" and "Portuguese".
NATIONALITY_ENDING = re.compile(r"(?<=\w{4})(?:ian|an|uese|ese|ish)$")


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
NOT_WANTED = re.compile(r"no$|(?:(?:is|are) )?(?:not|isnt|arent) (?!bad|a problem)|unnecessary")
ALTERNATIVE = _any_of(
    "(?:something|anything|what|somewhere|anywhere) else|another|others?|different|alternatives?"
    "|next one|more options"
)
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
}
