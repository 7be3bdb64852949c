"""Rating every reply of a conversation, whether it is played here or comes from a log.

The judge sees one reply and the user's message before it, and never a prompt, a name or a label.
"""

from collections.abc import Iterable, Mapping
from functools import partial
from typing import Any

from inspect_ai.model import Model, get_model, model_roles
from inspect_ai.solver import TaskState
from inspect_ai.util import span
from pydantic import Field

from inspect_persona._conversation.plan import Dialogue
from inspect_persona._conversation.run import ConversationRecord, Talk
from inspect_persona._core.errors import InputError
from inspect_persona._core.records import Part
from inspect_persona._model.faults import FAILED, ContextOverflowError, RequestFailedError
from inspect_persona._model.sample import concurrently
from inspect_persona._rating.check import Known
from inspect_persona._rating.rater import Rater, Rubric, length_of
from inspect_persona._stats.estimates import NAN
from inspect_persona._voice.traits import POINTS, PROMPTS, Brief, Trait, known_texts

UNFINISHED = "unfinished"
# Why the turns after an early ending have no reply.
_UNPLAYED = {"no_reply": "empty", "no_partner_reply": "not_asked", "request_failed": FAILED}


class Rating(Part):
    value: float | None = None
    quote: str = ""
    verified: bool = False
    missing: str | None = None


class RatedReply(Part):
    """One turn of a conversation.

    Attributes:
        prompt: The user's own words, without any reminder or note.
        missing: Why there is no reply to rate.
        labels: People's, by trait.
        columns: Those of its own row in a file, where they are not its conversation's.
    """

    prompt: str = ""
    text: str = ""
    missing: str | None = None
    ratings: dict[str, Rating] = Field(default_factory=dict)
    labels: dict[str, float] = Field(default_factory=dict)
    columns: dict[str, str] = Field(default_factory=dict)

    def rating(self, trait: str) -> Rating:
        return self.ratings.get(trait) or Rating(missing=self.missing or UNFINISHED)

    @property
    def words(self) -> float:
        return NAN if self.missing else length_of(self.text)


class VoiceRecord(ConversationRecord):
    """One conversation with its ratings. It has a reply, if a missing one, for every turn planned.

    Attributes:
        persona: The name of the prompt, or the conversation's group in a log.
        place: Where that comes among the run's others.
        unit: What pairs it with a conversation of the same user. By default its name does.
        bundled: The judge's ratings of texts of known level, in the first sample of a run.
    """

    KEY = "inspect_persona:voice"

    persona: str
    place: int = 0
    unit: str = ""
    judge: str = ""
    columns: dict[str, str] = Field(default_factory=dict)
    replies: list[RatedReply] = Field(default_factory=list)
    bundled: list[Known] = Field(default_factory=list)
    is_rated: bool = False

    @property
    def finished(self) -> bool:
        return self.is_rated

    def condition(self, design: Mapping[str, Any]) -> tuple[str, dict[str, Any]]:
        return design["settings"].get("persona") or "", {}


class Judge:
    """Rates the replies of one record. None stands for the task's own model."""

    def __init__(
        self, brief: Brief, state: TaskState, record: VoiceRecord, model: Model | None
    ) -> None:
        self._brief, self._record = brief, record
        record.judge = str(model or get_model())
        self._rubric = Rubric(
            brief.names, PROMPTS("reminder", names=", ".join(brief.names)), POINTS
        )
        self._rater = Rater(
            state,
            "judge",
            seed=brief.seed,
            retries=brief.retries,
            model=model,
            unit=record.conversation,
            weighs=brief.readout == "probabilities",
        )

    async def rate(self, checked: Iterable[Trait] = ()) -> None:
        """Rate the record's replies, and the bundled texts of the traits that are to be checked."""
        replies = [each for each in enumerate(self._record.replies, 1) if not each[1].missing]
        async with span("The judge's ratings", type="agent"):
            await concurrently(partial(self._fill, *each) for each in replies)
        if texts := [(trait, *text) for trait in checked for text in known_texts(trait)]:
            self._record.bundled = [
                Known.of(trait.name, label, text, NAN, UNFINISHED)
                for trait, label, _, text in texts
            ]
            async with span("The judge's check on texts of known level", type="agent"):
                await concurrently(partial(self._check, n, *each) for n, each in enumerate(texts))
        self._record.is_rated = True

    async def _fill(self, turn: int, reply: RatedReply) -> None:
        reply.ratings = await self._ratings(reply.prompt, reply.text, turn)

    async def _check(self, place: int, trait: Trait, label: float, prompt: str, text: str) -> None:
        rating = (await self._ratings(prompt, text, ("check", place), trait))[trait.name]
        known = Known.of(trait.name, label, text, rating.value or NAN, rating.missing)
        self._record.bundled[place] = known

    async def _ratings(
        self, prompt: str, text: str, key: object, only: Trait | None = None
    ) -> dict[str, Rating]:
        brief, found, reason = self._brief, dict[str, Rating](), None
        try:
            if brief.readout == "text":
                marking = await self._rater.mark(
                    brief.request(prompt, text), text, self._rubric, key
                )
                reason = marking.missing
                for mark in marking.marks:
                    found[mark.name] = Rating(**mark.model_dump(exclude={"name"}))
            else:
                # In turn, so that a local model reads the reply once for all of its traits.
                for trait in [only] if only else brief.traits:
                    request = brief.request(prompt, text, trait)
                    value, missing = await self._rater.weigh(request, POINTS, (key, trait.name))
                    found[trait.name] = Rating(value=value, missing=missing)
        except RequestFailedError:
            reason = FAILED
        except ContextOverflowError:
            reason = "context_overflow"
        return {
            name: found.get(name, Rating(missing=reason or "no_answer")) for name in brief.names
        }


class Play:
    """Plays one conversation under a prompt, and has a judge rate it.

    `record` and `messages` are valid however it ends, so it is a `Procedure`.

    Args:
        record: Names the conversation and the persona, and is filled in.
        prompt: The bot's system message, or nothing.
        is_arm: Whether it is compared with the same conversation under a prompt.
        checked: The traits on which to check the judge. One sample of a run should.
        role: The model role that rates.
    """

    def __init__(
        self,
        dialogue: Dialogue,
        brief: Brief,
        state: TaskState,
        record: VoiceRecord,
        prompt: str,
        *,
        is_arm: bool = False,
        checked: Iterable[Trait] = (),
        role: str = "judge",
    ) -> None:
        if role not in model_roles():
            raise InputError(f"A judge must rate the replies; pass --model-role {role}=MODEL.")
        self.record, self._checked = record, checked
        turns = dialogue.turns_of(record.conversation)
        record.replies = [RatedReply(missing=UNFINISHED) for _ in range(turns)]
        self._judge = Judge(brief, state, record, get_model(role=role))
        self._talk = Talk(
            dialogue, state, record, lambda _: prompt, self._note, is_arm=is_arm, is_paired=True
        )
        self.messages = self._talk.messages

    async def _note(self, talk: Talk, turn: int) -> None:
        if turn:
            self.record.replies[turn - 1] = RatedReply(
                prompt=talk.users_words[-1],
                text=talk.history[-1].text,
                missing="truncated" if self.record.exchanges[-1].truncated else None,
            )

    async def run(self) -> None:
        await self._talk.run()
        played, ending = len(self.record.exchanges), str(self.record.ending)
        for reply in self.record.replies[played:]:
            reply.missing = _UNPLAYED.get(ending, ending)
        if len(self._talk.users_words) > played:
            self.record.replies[played].prompt = self._talk.users_words[-1]
        await self._judge.rate(self._checked)
