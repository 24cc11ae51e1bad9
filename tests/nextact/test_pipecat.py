"""The frame processor, in a real pipeline with a real service. Text stands in for sound."""

import asyncio
from contextlib import asynccontextmanager

import pytest
from loguru import logger
from pipecat.frames import frames
from pipecat.pipeline.pipeline import Pipeline
from pipecat.pipeline.worker import PipelineWorker
from pipecat.processors.frame_processor import FrameDirection, FrameProcessor
from pipecat.turns.user_start import TranscriptionUserTurnStartStrategy
from pipecat.turns.user_stop import SpeechTimeoutUserTurnStopStrategy
from pipecat.turns.user_turn_processor import UserTurnProcessor
from pipecat.turns.user_turn_strategies import UserTurnStrategies
from pipecat.workers.runner import WorkerRunner

from nextact import AsyncClient
from nextact.client.retrying import unreachable
from nextact.pipecat import DialogueProcessor

WISH = "book a table at Badger Larder tomorrow at 7 pm for four people"
STARTS = (frames.UserStartedSpeakingFrame, frames.InterruptionFrame)

pytestmark = pytest.mark.anyio
logger.disable("pipecat")


class Speaker(FrameProcessor):
    """It stands in for synthesis and the output transport."""

    def __init__(self):
        super().__init__()
        self.spoken, self.is_sounding = asyncio.Queue(), False

    async def process_frame(self, frame, direction):
        await super().process_frame(frame, direction)
        if isinstance(frame, frames.TTSSpeakFrame):
            if self.is_sounding:
                await self.push_frame(frames.BotStartedSpeakingFrame(), FrameDirection.UPSTREAM)
            self.spoken.put_nowait(frame)
        await self.push_frame(frame, direction)


class Line:
    """One telephone call. Its backend answers once `released` is set."""

    def __init__(self, client, before, options):
        self.client, self.calls, self.replies, self.errors = client, [], [], []
        self.called, self.released = asyncio.Event(), asyncio.Event()
        self.released.set()
        self.session = client.session(policy="rules", domains=["restaurants"], backend=self.book)
        self.dialogue, self.speaker = DialogueProcessor(self.session, **options), Speaker()
        self.worker = PipelineWorker(
            Pipeline([*before, self.dialogue, self.speaker]), enable_rtvi=False
        )
        self.dialogue.add_event_handler("on_reply", self.note)
        self.dialogue.add_event_handler("on_error", lambda _, error: self.errors.append(error))
        self.arrived = asyncio.Queue()
        self.dialogue.add_event_handler(
            "on_before_push_frame", lambda _, frame: self.arrived.put_nowait(frame)
        )

    async def note(self, processor, reply):
        self.replies.append(reply)
        if reply.done:
            await processor.push_frame(frames.EndWorkerFrame())

    async def book(self, call):
        self.calls.append(call)
        self.called.set()
        await self.released.wait()
        return {"status": "done", "facts": {"reference": "QX71"}}

    async def send(self, *said):
        """Each is a frame's class or a transcription, and reaches the dialogue before the next."""
        for each in said:
            is_text = isinstance(each, str)
            frame = frames.TranscriptionFrame(each, "user", "") if is_text else each()
            await self.worker.queue_frame(frame)
            while await self.arrived.get() is not frame:
                pass

    async def hear(self):
        return (await self.speaker.spoken.get()).text

    async def say(self, *words):
        await self.send(*STARTS, *words, frames.UserStoppedSpeakingFrame)
        return await self.hear()

    def break_next_turn(self, is_applied):
        send = self.client._send

        async def broken(request):
            self.client._send = send
            if is_applied:
                await send(request)
            raise unreachable("http://127.0.0.1", TimeoutError())

        self.client._send = broken


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture
def calling(live):
    @asynccontextmanager
    async def call(*before, **options):
        async with asyncio.timeout(60), AsyncClient(live.url) as client:
            line, runner = Line(client, before, options), WorkerRunner(handle_sigint=False)
            await runner.add_workers(line.worker)
            running = asyncio.create_task(runner.run())
            try:
                assert (await line.hear()).startswith("Hello")
                yield line
                if not line.replies[-1].done:
                    await line.worker.queue_frame(frames.EndFrame())
                await running
            finally:
                line.released.set()
                running.cancel()

    return call


async def test_a_table_is_booked_behind_pipecats_own_turn_taking(calling):
    strategies = UserTurnStrategies(
        start=[TranscriptionUserTurnStartStrategy()],
        stop=[SpeechTimeoutUserTurnStopStrategy(user_speech_timeout=0.1)],
    )
    async with calling(UserTurnProcessor(user_turn_strategies=strategies)) as line:
        await line.send(WISH)
        assert "Badger Larder" in await line.hear()
        await line.send("yes please")
        assert "QX71" in await line.hear()
    assert [(call.details["people"], call.details["time"]) for call in line.calls] == [(4, "19:00")]
    assert [reply.act.type for reply in line.replies] == ["hello", "review", "completed"]


async def test_interruptions_during_a_call_book_once_and_its_outcome_is_said(calling):
    async with calling() as line:
        await line.say(WISH)
        line.released.clear()
        await line.send("yes")
        await line.called.wait()
        for words in ("yes", "yes, book it"):
            await line.send(*STARTS, words, frames.UserStoppedSpeakingFrame)
        await line.send(*STARTS)
        line.released.set()
        await line.send(frames.UserStoppedSpeakingFrame)
        outcome = await line.speaker.spoken.get()
        assert ("QX71" in outcome.text, outcome.interruptible) == (True, False)
        await line.hear()
        await line.say("yes")
    assert len(line.calls) == 1


async def test_a_yes_that_goes_on_is_one_turn(calling):
    async with calling() as line:
        await line.say(WISH)
        await line.send(*STARTS, "yes")
        await asyncio.sleep(0.2)
        await line.send("but make it five people", frames.UserStoppedSpeakingFrame)
        await line.hear()
        assert line.calls == []
        await line.say("yes")
    assert [call.details["people"] for call in line.calls] == [5]


async def test_a_yes_to_a_review_that_never_sounded_books_nothing(calling):
    async with calling() as line:
        await line.dialogue.queue_frame(frames.BotStartedSpeakingFrame(), FrameDirection.UPSTREAM)
        review = await line.say(WISH)
        line.speaker.is_sounding = True
        assert (await line.say("yes"), line.calls) == (review, [])
        assert "QX71" in await line.say("yes")


async def test_a_yes_that_overtakes_a_review_books_nothing(calling):
    async with calling(apology="Pardon?") as line:
        line.break_next_turn(is_applied=True)
        assert await line.say(WISH) == "Pardon?"
        assert "Badger Larder" in await line.say("yes")
    assert [reply.act.type for reply in line.replies] == ["hello", "review"]
    assert (line.calls, [error.exception.code for error in line.errors]) == ([], ["unreachable"])


@pytest.mark.parametrize(
    ("is_applied", "again", "bookings"), [(True, "yes", 1), (True, "yes, do", 1), (False, "no", 0)]
)
async def test_a_yes_that_gets_no_reply_books_once_at_most(calling, is_applied, again, bookings):
    async with calling() as line:
        await line.say(WISH)
        line.break_next_turn(is_applied)
        assert (await line.say("yes")).startswith("Sorry")
        await line.send(again)
    assert len(line.calls) == bookings
    assert sum("QX71" in reply.text for reply in line.replies) == bookings


async def test_a_call_is_finished_after_the_user_hangs_up(calling, live):
    async with calling() as line:
        await line.say(WISH)
        line.released.clear()
        await line.send("yes")
        await line.called.wait()
        await line.worker.cancel()
        asyncio.get_running_loop().call_later(0.2, line.released.set)
    assert len(line.calls) == 1
    assert "QX71" in live.http.get(f"/sessions/{line.session.id}").text


async def test_doubt_and_silence_reach_the_service(calling):
    async with calling(confidence=lambda frame: 0.3 if frame.text == "yes" else 1.0) as line:
        await line.say(WISH)
        await line.say("yes")
        while not line.replies[-1].done:
            line.dialogue.hear_silence()
            await line.hear()
    assert (line.calls, line.replies[-1].act.type) == ([], "handoff")
