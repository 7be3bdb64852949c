"""What tuning runs in Inspect: a rung of conversations or rewrites, and a guard's samples."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from inspect_ai.dataset import MemoryDataset, Sample
from inspect_ai.log import transcript
from inspect_ai.model import ChatMessage, ChatMessageUser, ContentText, get_model, model_roles
from inspect_ai.solver import Generate, Solver, TaskState, solver
from inspect_ai.util import LimitExceededError, turn_limit
from pydantic import Field

from inspect_persona._core.cost import Cost
from inspect_persona._core.records import Record
from inspect_persona._core.seeds import fingerprint
from inspect_persona._core.task import PersonaTask
from inspect_persona._model.faults import RequestFailedError
from inspect_persona._model.guards import OutageGuard
from inspect_persona._model.reply_cache import was_paid
from inspect_persona._model.sample import run_and_save
from inspect_persona._model.settings import system_messages
from inspect_persona._search.ledger import Ledger, Trial
from inspect_persona._search.rewriter import Rewriter
from inspect_persona._tuning.candidates import PROMPTS, Candidate, is_barred, plays_to_judge
from inspect_persona._voice.run import Play, VoiceRecord
from inspect_persona.replies import declines

if TYPE_CHECKING:
    from inspect_persona._tuning.plan import Tuning

KIND = "tuning"
FINALIST, BASELINE = "finalist", "original"
# Why a reply that the judge has rated does not count.
REFUSAL, TO_JUDGE = "refusal", "plays_to_judge"


class TuningRecord(Trial):
    """One conversation under one candidate, or one text from the rewriter.

    Attributes:
        part: On a sealed conversation `finalist` or `original`. Otherwise None.
        change: The candidate, or the one that the rewriter starts from.
        place: The conversation's number, or the request's.
        tokens: What each of the candidate's remedies adds to a call.
        prompt: The whole system message, on a sealed conversation.
        asked: What the rewriter is to write. It is empty for a conversation.
        rejected: The rewriter's texts that were about the judge.
        calls: A key for each call, since candidates share those that are the same.
    """

    KEY = "inspect_persona:tuning"
    NOUNS = "prompts", "conversations"

    change: Candidate
    place: int
    tokens: dict[str, int] = Field(default_factory=dict)
    prompt: str = ""
    played: VoiceRecord | None = None
    asked: str = ""
    written: str | None = None
    rejected: list[str] = Field(default_factory=list)
    calls: list[str] = Field(default_factory=list)

    @property
    def candidate(self) -> str:
        return "rewriter" if self.asked else self.change.name

    @property
    def unit(self) -> str:
        return f"{self.rung}.{self.place + 1}"


@dataclass(frozen=True, repr=False)
class Rung:
    """Some trials of one rung.

    Attributes:
        name: The search's checksum. A log shows it in place of the whole rung.
        trials: By the ids of their samples.
        requests: What the rewriter is sent, by the place of its trial.
        paid: The keys of the calls that some trial has been charged for.
    """

    name: str
    tuning: "Tuning"
    trials: Mapping[str, TuningRecord]
    requests: Sequence[str]
    ledger: Ledger
    paid: set[str]


class _Entry:
    """One trial, if the budget allows it."""

    def __init__(self, rung: Rung, state: TaskState) -> None:
        self._rung, self._tuning, self._state = rung, rung.tuning, state
        self.record = rung.trials[str(state.sample_id)].model_copy(deep=True)
        self.messages: Sequence[ChatMessage] = state.messages

    async def run(self) -> None:
        record = self.record
        async with self._rung.ledger.turn(record) as is_affordable:
            if not is_affordable:
                return
            try:
                with turn_limit(self._tuning.most_calls):
                    await (self._write() if record.asked else self._play())
            except LimitExceededError:
                # What it had not come to is missing. The calls that were under way are unknown.
                record.calls_paid = self._tuning.dearest
            finally:
                self._charge()
            record.missing = None
            self._discount()

    async def _play(self) -> None:
        record, tuning = self.record, self._tuning
        assert record.played
        prompt, role = tuning.prompt.under(record.change), tuning.judge_of(record.part)
        dialogue = tuning.dialogue(record.place, record.change, is_sealed=bool(record.part))
        play = Play(
            dialogue, tuning.brief, self._state, record.played, prompt, is_arm=True, role=role
        )
        self.messages = play.messages
        await play.run()

    async def _write(self) -> None:
        record, brief = self.record, self._tuning.brief
        rewriter = Rewriter(
            get_model(role="rewriter" if "rewriter" in model_roles() else "judge"),
            self._state,
            seed=brief.seed,
            retries=brief.retries,
            is_barred=is_barred,
            again=PROMPTS("again"),
            rejected=record.rejected,
        )
        with suppress(RequestFailedError):
            record.written = await rewriter.write(self._rung.requests[record.place], record.asked)

    def _discount(self) -> None:
        """Take the ratings from the replies that would earn them without doing the bot's job."""
        definitions = [(trait.name, trait.means) for trait in self._tuning.brief.traits]
        tests: dict[str, Callable[[str], bool]] = {
            TO_JUDGE: lambda text: plays_to_judge(text, definitions),
            REFUSAL: declines,
        }
        for reply in self.record.played.replies if self.record.played else ():
            if reason := next((why for why, test in tests.items() if test(reply.text)), None):
                reply.missing, reply.ratings = reason, {}

    def _charge(self) -> None:
        """A call from the cache was paid for by another trial, or by this one before a kill."""
        record, paid = self.record, self._rung.paid
        events = [e for e in transcript().events if e.event == "model" and not e.error]
        keys = [fingerprint(e.model, e.config.seed, [m.text for m in e.input]) for e in events]
        own = [key for key, e in zip(keys, events, strict=True) if was_paid(e) or key not in paid]
        record.calls, record.calls_paid = own, max(record.calls_paid, len(own))
        paid.update(own)


@solver
def tuning_trial(rung: Rung, guard: OutageGuard) -> Solver:
    """Play a sample's conversation under its candidate, or have the rewriter write one."""

    async def solve(state: TaskState, generate: Generate) -> TaskState:
        return await run_and_save(_Entry(rung, state), state)

    return guard.around(solve)


def rung_task(rung: Rung) -> PersonaTask:
    samples = [
        Sample(each.played.conversation if each.played else each.asked, id=id)
        for id, each in rung.trials.items()
    ]
    guard = OutageGuard()
    return PersonaTask(
        KIND,
        rung,
        {"search_checksum": rung.name},
        # Tuning is priced as a whole, by its budget.
        cost=lambda _: (Cost(), Cost()),
        name=f"inspect_persona/{KIND}",
        dataset=MemoryDataset(samples, name=rung.tuning.partner),
        solver=tuning_trial(rung, guard),
        continue_on_fail=True,
        early_stopping=guard,
    )


class GuardRecord(Record):
    """Marks a guard's sample. Its scores are the task's own, and void if it ran out of calls."""

    KEY = "inspect_persona:guard"

    search: str
    part: str
    was_cut: bool = False

    @property
    def finished(self) -> bool:
        return True

    def condition(self, design: Mapping[str, Any]) -> tuple[str, dict[str, Any]]:
        return self.part, {}


@solver
def under_prompt(search: str, part: str, prompt: str, note: str) -> Solver:
    """Give a guard's sample the bot's prompt, and the note that follows the user's message."""

    async def solve(state: TaskState, generate: Generate) -> TaskState:
        GuardRecord(epoch=state.epoch, search=search, part=part).save(state)
        has_own = any(message.role == "system" for message in state.messages)
        for message in system_messages(get_model(), prompt) if prompt or not has_own else []:
            if state.message_limit is not None:
                state.message_limit += 1
            state.messages.insert(0, message)
        if note and isinstance(last := state.messages[-1], ChatMessageUser):
            if isinstance(last.content, str):
                last.content += note
            else:
                last.content.append(ContentText(text=note))
        return state

    return solve


# A rung depends on the one before it, so only `tune_prompt` makes these tasks.
TASKS = ()
