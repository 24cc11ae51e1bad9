import json
import zlib

import pytest

from nextact.dialogue.errors import NextactError
from nextact.dialogue.state.memory import DialogueState
from nextact.service.sessions.stored import SessionRecord

WHOLE = json.loads(SessionRecord("rules", "", "", "", DialogueState(), [], "", b"{}").dump())


@pytest.mark.parametrize(
    "content",
    [
        b"",
        b"{",
        b"{}",
        zlib.compress(b"[]"),
        zlib.compress(json.dumps(WHOLE).encode())[:-3],
        *(
            json.dumps(WHOLE | change).encode()
            for change in (
                {"format": 0},
                {"format": "two"},
                {"state": {"turns": "many"}},
                {"format": 1, "state": {"last": 7}},
                {"format": 1, "state": {"subtasks": []}},
            )
        ),
    ],
)
def test_a_damaged_session_is_refused_as_such(content):
    with pytest.raises(NextactError, match="is damaged"):
        SessionRecord.load(content)
