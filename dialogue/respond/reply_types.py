"""The reply as types, for the API reference and the Python clients."""

from typing import Any

from pydantic import BaseModel, ConfigDict


class Body(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True)


class ActItem(Body):
    slot: str
    """The slot, detail or fact."""
    op: str
    """`=`, `!=`, `<`, `<=`, `>` or `>=`."""
    value: str | None
    """It is null where the slot is only named, as in `request(area)`."""


class ReplyAct(Body):
    type: str
    """hello, request, confirm, select, offer, answer, nomatch, nomore, reqmore, bye, handoff,
    list, wait, review, call, completed, refused, failed, cancelled, notice, say, echo or spell.
    Expect more in time."""
    items: list[ActItem]
    """What the act is about. A `notice` says why something was not done, and its first item,
    `about`, is invalid, closed, too_small, clash, outdated, already_booked, nothing_booked,
    nothing_booked_now, cancelled, kept, not_allowed, not_known, not_found, no_keys, trying_again,
    nothing_to_compare, one_at_a_time, too_many or next_line."""


class InputWarning(Body):
    code: str
    """A stable name for the cause."""
    detail: str
    """The cause, in a sentence."""
    domain: str | None = None
    """The domain that it concerns, if any."""
    slot: str | None = None
    """The slot that it concerns, if any."""
    value: str | None = None
    """The value or the words that it concerns, if any."""
    nearest: str | None = None
    """The known name or value that may have been meant."""


class PolicyInfo(Body):
    name: str
    """The name to send as `policy`."""
    version: str
    """For a learned policy, a hash of its checkpoint."""


class ScoredChoice(Body):
    name: str
    """The subtask or action."""
    score: float | None
    """The policy's own score, where higher is better. Hand-written rules give 1 and 0."""
    allowed: bool
    """Whether the mask lets a learned policy choose it."""


class HeardGuess(Body):
    act: list[str]
    """The acts that were said together."""
    confidence: float
    """The chance that this reading is right."""
    domain: str | None
    """The domain that it is about, if that is clear."""


class Gloss(Body):
    text: str
    read_as: str | None
    """The act that these words gave. Null if they gave none of their own."""
    left_over: bool
    """Whether they might matter, and were not read."""


class Explanation(Body):
    belief: dict[str, dict[str, Any]]
    """The belief by domain, as the policy saw it."""
    wishes: dict[str, str]
    """The values that the subtask's catalogue was searched by."""
    matches: int | None
    """How many rows have those values."""
    subtasks: list[ScoredChoice]
    """The scores of the subtasks."""
    actions: list[ScoredChoice]
    """The scores of the running subtask's actions."""
    action: str | None
    """The action that was chosen. It is null if a fixed rule gave the reply."""
    overruled: str | None = None
    """The policy's choice, if a house rule or a hand-off took its place."""
    chose_subtask: bool = False
    """Whether the top level was consulted. If not, its scores decided nothing."""
    rule: str | None = None
    """The fixed or hand-written rule behind the reply. It is null if a network chose it."""
    heard: list[HeardGuess] | None = None
    """What the reader made of `text` or `heard`."""
    words: list[Gloss] | None = None
    """With the built-in reader: the likeliest `text`, in pieces that join to the whole."""


class _Terms(Body):
    domain: str
    """The domain that it belongs to."""
    transaction: str
    """The name of the transaction or lookup."""
    kind: str
    """`make`, `change` or `cancel`. A call may also be a `find`, `check`, `search` or `lookup`,
    which changes nothing."""
    previous: str | None
    """The id of the call, or of the found booking, that it amends."""
    row: dict[str, str] | None
    """The row, with all its columns."""


class Review(_Terms):
    details: dict[str, str]
    """The details that are read back, as text."""
    another: bool
    """Whether this domain has a booking already."""


class Where(Body):
    slot: str
    """A search slot."""
    op: str
    """`=`, `!=`, `<`, `<=`, `>` or `>=`."""
    value: int | float | str | list[int | float | str]
    """A list goes with `=`, and any one of its values will do."""


class Call(_Terms):
    id: str
    """It is the same on every retry and replica. Use it as the backend's idempotency key."""
    details: dict[str, int | float | str]
    """The details, or the keys of a `find`. Numbers come as numbers, and the rest as text."""
    where: list[Where] | None = None
    """With `search`: the conditions, all of which a row must meet."""
    prefer: dict[str, str] | None = None
    """With `search`: `lowest` or `highest` for each slot to order by, the first deciding."""
    limit: int | None = None
    """With `search`: how many rows to return at most."""


class Booking(Body):
    domain: str
    """The domain that it belongs to."""
    transaction: str
    """The transaction that made it."""
    row: dict[str, str] | None
    """The row that is booked."""
    details: dict[str, str]
    """The details that it was booked with."""
    facts: dict[str, str]
    """What the backend said of it, such as its reference."""


class PastCall(Call):
    status: str
    """What became of the call."""
    facts: dict[str, str]
    """What the backend said of it."""


class Summary(Body):
    """Each part but `transactions` is by domain."""

    wishes: dict[str, dict[str, str]]
    """What the user wants of each slot."""
    prefer: dict[str, dict[str, str]]
    """The user's preference."""
    rows: dict[str, dict[str, str]]
    """The row on offer."""
    details: dict[str, dict[str, str]] = {}
    """The details of transactions that are not made yet."""
    transactions: list[PastCall] = []
    """The transactions that went to the backend."""


class Handoff(Body):
    reason: str
    """`asked`, `silence`, `no_progress`, `backend`, `topic` or `not_found`. Expect more in time."""
    summary: Summary
    """What the person who takes over needs to know."""


class Reply(Body):
    session_id: str
    """The session's id."""
    turn: int
    """This turn's number."""
    subtask: str | None
    """The domain that the act is about, if any."""
    act: ReplyAct
    """The act that awaits the user."""
    act_string: str
    """The same act in PyDial's syntax."""
    text: str
    """All of `acts` in the session's language, ready to be spoken."""
    entity: dict[str, str] | None
    """The row of an offer, answer, review or call, with all its columns."""
    relax: list[str]
    """With `nomatch`: the fewest slots that must change for a row to match."""
    done: bool
    """True with `bye` and `handoff`. A later turn reopens the session."""
    warnings: list[InputWarning]
    """Up to 20 things in the request that were skipped or doubted."""
    policy: PolicyInfo
    """The policy that answered."""
    acts: list[ReplyAct] = []
    """All that is said this turn, in order. `act` is the last."""
    entities: list[dict[str, str]] = []
    """With `list`, and with the answer to `compare`: its rows."""
    matches: int | None = None
    """With `offer` and `list`: how many rows match."""
    choices: list[str] = []
    """With `request`: the values that still match, if there are at most 8."""
    proposal: dict[str, str] = {}
    """With `nomatch`: for each quantity in `relax`, the nearest that a row has."""
    handoff: Handoff | None = None
    """With `handoff`: why, and a summary."""
    review: Review | None = None
    """With `review`: what the user is asked to agree to."""
    call: Call | None = None
    """What to ask of the backend. Post its answer as the next turn's `result`."""
    alternatives: list[dict[str, str | dict[str, str]]] = []
    """With `refused`: the details, or the `row`, that the backend proposes, as options from 1."""
    bookings: list[Booking] = []
    """The bookings that `say(booking="1")` and `select(booking="1",booking="2")` count, from 1."""
    explain: Explanation | None = None
    """With `?explain=true`: how the act was chosen."""
