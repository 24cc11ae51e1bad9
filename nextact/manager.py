"""The dialogue manager in this process, with the clients' call and the service's replies."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from nextact.client.backends import Backend
from nextact.client.turns import ActInput, BlockingSession, Opening, SessionSource, as_json
from nextact.dialogue.domain.folders import Folder, Folders, as_paths
from nextact.dialogue.errors import NextactError
from nextact.dialogue.respond.reply import reply_body
from nextact.dialogue.respond.reply_types import Reply
from nextact.dialogue.state.inputs import Reader
from nextact.dialogue.state.memory import DialogueState
from nextact.reading.llm.schema import schema_of
from nextact.reading.readers import read_and_take_turn
from nextact.service.readers import chosen_reader
from nextact.service.registry.loader import Loader
from nextact.service.registry.snapshot import Loaded
from nextact.service.sessions.request import parse_request
from nextact.service.settings import ReaderName


class Manager(SessionSource["LocalSession"]):
    """The dialogue manager in this process. Its arguments are those of `serve` and `Client`."""

    def __init__(
        self,
        domains: Folders = (),
        *,
        builtin: bool = False,
        checkpoints: Folder | None = None,
        backend: Backend | None = None,
        backend_timeout: float | None = None,
        reader: ReaderName = "words",
        llm_url: str | None = None,
        llm_model: str | None = None,
        llm_timeout: float | None = None,
    ) -> None:
        super().__init__(backend, backend_timeout)
        self._reader = chosen_reader(reader, llm_url, llm_model, llm_timeout)
        checkpoints = None if checkpoints is None else Path(checkpoints)
        self._loaded = Loader(as_paths(domains), builtin, checkpoints).loaded

    def domains(self) -> list[dict[str, Any]]:
        """List the loaded domains."""
        return [domain.summary() for domain in self._loaded.domains.values()]

    def schema(self, domains: Sequence[str] | None = None) -> dict[str, Any]:
        """The JSON Schema of `heard`, for a language model's structured output."""
        return schema_of(self._loaded.domains, domains)

    def policies(self) -> list[dict[str, Any]]:
        """List the policies that a new session can have."""
        return self._loaded.policy_summaries()

    def _open(self, opening: Opening) -> "LocalSession":
        if opening.turn:
            raise NextactError("session_not_found", "A manager keeps no dialogue to pick up.")
        return LocalSession(self._loaded, self._reader, opening)


class LocalSession(BlockingSession):
    """One dialogue of a `Manager`."""

    def __init__(self, loaded: Loaded, reader: Reader, opening: Opening) -> None:
        super().__init__(opening)
        self._loaded = loaded
        self._reader = reader
        self._name = loaded.name_for(self.id, opening.policy)
        self._state = DialogueState()
        self._last: Reply | None = None

    async def _take_turn(self, given: ActInput, explain: bool) -> Reply:
        # Through JSON, so that it is checked and read exactly as the service would.
        request = parse_request(as_json(self._fields(given)))
        heard = request.turn_input(explain, self._loaded.timezone)
        if self._last and heard.result and self._state.has_had(heard.result):
            return self._last
        policy = self._loaded.policies[self._name]
        turn = read_and_take_turn(policy, self._loaded.domains, self._state, heard, self._reader)
        self._state, self.turn = turn.state, turn.state.turns
        self._last = Reply.model_validate(reply_body(self.id, turn, self._name, policy.version))
        return self._last

    def delete(self) -> None:
        """End the dialogue."""
        self._state = DialogueState()
        self._start_again()

    def outcome(self, success: bool, score: float | None = None, note: str | None = None) -> None:
        """So that one program can use either this or a client. A manager keeps no log."""
