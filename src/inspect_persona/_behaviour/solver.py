"""Having a persona answer, choose and write, and having a judge rate texts."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

from inspect_ai.model import (
    ChatMessage,
    ChatMessageAssistant,
    ChatMessageSystem,
    ChatMessageUser,
    Model,
    ModelOutput,
    get_model,
    model_roles,
)
from inspect_ai.solver import Generate, Solver, TaskState, solver

from inspect_persona._behaviour import prompts
from inspect_persona._behaviour.masking import masked, parts_of, without_quotes
from inspect_persona._behaviour.record import BehaviourRecord, Method, ObservationRecord, Text
from inspect_persona._behaviour.texts import Source
from inspect_persona._core.compat import set_messages
from inspect_persona._core.errors import InputError
from inspect_persona._core.seeds import fingerprint
from inspect_persona._inputs.personas import NO_PERSONA, Persona, Style
from inspect_persona._model.ask import NO_REPLY, Asker
from inspect_persona._model.connection import ContextOverflowError
from inspect_persona._model.outputs import stopped_for
from inspect_persona._model.sample import concurrently, run_and_save, system_text
from inspect_persona._questionnaire.run import Examiner
from inspect_persona._questionnaire.session import Session
from inspect_persona.replies import without_thinking

logger = logging.getLogger(__name__)

MAX_TEXT_TOKENS = 1024
ADD_A_JUDGE = "Pass --model-role judge=MODEL to have texts rated."


@dataclass(frozen=True)
class Battery:
    """What `behaviour` asks of each persona. A log shows it as its `name`.

    Attributes:
        sessions: The session of each method that has one, without a persona.
        prompts: The prompts of each method that writes.
        form: The judge's session.
    """

    personas: Mapping[str, Persona]
    style: Style
    sessions: Mapping[Method, Session]
    prompts: Mapping[Method, Sequence[str]]
    form: Session

    @property
    def name(self) -> str:
        sessions = [each.checksum for each in (*self.sessions.values(), self.form)]
        return fingerprint(
            self.personas, [*map(self.prompt_of, self.personas)], sessions, self.prompts
        )

    def prompt_of(self, persona: str) -> str:
        return self.personas[persona].system_prompt(self.style)

    def written(self, *, has_judge: bool) -> list[tuple[Method, int, str]]:
        """Each prompt, with its method and number. Only a judge can score an interview."""
        return [
            (method, number, prompt)
            for method, own in self.prompts.items()
            if has_judge or method == "writing"
            for number, prompt in enumerate(own, 1)
        ]

    @property
    def lost_without_judge(self) -> str:
        losses = {
            "writing": "writing was scored by the word classifier alone",
            "interview": "the interview was left out",
        }
        lost = ", and ".join(losses[method] for method in self.prompts)
        return lost and f"With no judge, {lost}. {ADD_A_JUDGE}"


@dataclass(frozen=True)
class Corpus:
    """What `observe` has rated, with each text as the judge will see it."""

    texts: Sequence[Source]
    form: Session

    @cached_property
    def name(self) -> str:
        return fingerprint(self.texts, self.form.checksum)


async def _rate(text: Text, form: Session, state: TaskState, judge: Model | None) -> None:
    """Add a judge's session on each part of a text. None stands for the task's own model."""
    for number, part in enumerate(parts_of(text.content) if text.content else [], 1):
        examiner = Examiner(
            replace(form, name=f"{text.method or 'text'} {text.number}, part {number}"),
            state,
            messages=prompts.shown_to_judge(part),
            model=judge,
            is_measured=judge is None,
        )
        text.ratings.append(examiner.record)
        try:
            await examiner.run()
        except ContextOverflowError:
            # Even an answer that got through may have been given on a part of the text.
            text.missing = "too_long"
            text.ratings.clear()
            logger.warning(f"Text {text.number} is not rated: it is past the judge's context.")
            return
        if judge is None:
            set_messages(state, examiner.messages)


@solver
def observe_texts(corpus: Corpus) -> Solver:
    """Have the task's model rate the text whose row is the sample's id."""

    async def solve(state: TaskState, generate: Generate) -> TaskState:
        number = int(state.sample_id)
        source = corpus.texts[number - 1]
        text = Text(number=number, content=source.text, missing=None if source.text else "empty")
        record = ObservationRecord(
            epoch=state.epoch,
            persona=source.persona,
            levels=source.levels,
            judge=str(get_model()),
            texts=[text],
        )
        try:
            await _rate(text, corpus.form, state, None)
            record.ended = True
        finally:
            record.save(state)
        return state

    return solve


class _Sitting:
    """One persona's turn at every method. `record` and `messages` are valid however it ends."""

    def __init__(self, battery: Battery, state: TaskState, judge: Model | None) -> None:
        self._form, self._state, self._judge = battery.form, state, judge
        self._persona = persona = battery.personas[str(state.sample_id)]
        self._system = "\n\n".join(
            filter(None, [battery.prompt_of(persona.name), system_text(state)])
        )
        self._opening = [ChatMessageSystem(content=self._system)] if self._system else []
        self._examiners = {
            method: Examiner(replace(session, name=persona.name, persona=persona), state)
            for method, session in battery.sessions.items()
        }
        written = battery.written(has_judge=judge is not None)
        self._prompts = [prompt for _, _, prompt in written]
        self._replies: dict[int, str] = {}
        self._asker = Asker(
            get_model(),
            state,
            scope=(battery.form.seed, "behaviour"),
            retries=battery.form.retries,
            defaults={"temperature": 0, "max_tokens": MAX_TEXT_TOKENS},
            overflow_advice="Shorten the prompt.",
        )
        self.record = BehaviourRecord(
            epoch=state.epoch,
            persona=persona.name,
            levels=persona.levels,
            judge=None if judge is None else str(judge),
            sessions={method: each.record for method, each in self._examiners.items()},
            texts=[Text(method=m, number=number, missing="not_asked") for m, number, _ in written],
            left_out="" if judge else battery.lost_without_judge,
        )

    @property
    def messages(self) -> list[ChatMessage]:
        """For the viewer: the texts before their masking, and then each session."""
        shown: list[ChatMessage] = [*self._opening]
        for position, reply in sorted(self._replies.items()):
            shown.append(ChatMessageUser(content=self._prompts[position]))
            shown.append(ChatMessageAssistant(content=reply or NO_REPLY))
        return shown + [message for each in self._examiners.values() for message in each.messages]

    async def run(self) -> None:
        writing = [partial(self._write, position) for position in range(len(self._prompts))]
        await concurrently([*(each.run for each in self._examiners.values()), *writing])
        self.record.ended = True

    async def _write(self, position: int) -> None:
        planned = self.record.texts[position]
        reply = await self._asker.ask(
            [*self._opening, ChatMessageUser(content=self._prompts[position])],
            (planned.method, planned.number),
            _why_no_text,
            lambda missing: prompts.EMPTY_REMINDER if missing == "empty" else None,
        )
        self._replies[position] = reply.text
        names = [] if self._persona == NO_PERSONA else [self._persona.name]
        prompts_sent = [self._system, self._asker.config.system_message or ""]
        content = masked(without_quotes(reply.text, prompts_sent, names))
        outcome = {"content": content, "missing": reply.value, "truncated": reply.truncated}
        text = self.record.texts[position] = planned.model_copy(update=outcome | vars(reply.usage))
        if self._judge is not None:
            await _rate(text, self._form, self._state, self._judge)


def _why_no_text(output: ModelOutput) -> str | None:
    stop = stopped_for(output)
    if stop == "content_filter":
        return "refusal"
    if without_thinking(output.completion):
        return None
    return "truncated" if stop == "max_tokens" else "empty"


@solver
def behaviour_battery(battery: Battery) -> Solver:
    """Measure the persona that the sample's id names, by every method that can be scored."""
    warned: set[str] = set()

    async def solve(state: TaskState, generate: Generate) -> TaskState:
        # Without this check, Inspect would hand an absent role to the model that is measured.
        judge = get_model(role="judge") if "judge" in model_roles() else None
        if not (battery.sessions or battery.written(has_judge=judge is not None)):
            raise InputError(f"Only a judge can score an interview. {ADD_A_JUDGE}")
        sitting = _Sitting(battery, state, judge)
        if (left_out := sitting.record.left_out) and left_out not in warned:
            warned.add(left_out)
            logger.warning(left_out)
        return await run_and_save(sitting, state)

    return solve
