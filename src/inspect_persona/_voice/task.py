"""The task `converse`, and `observe` where it is given traits."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from inspect_ai import Task, task
from inspect_ai.dataset import MemoryDataset, Sample
from inspect_ai.model import ChatMessage, ChatMessageAssistant, ChatMessageUser
from inspect_ai.scorer import Metric, SampleScore, Score, Scorer, Target, metric, scorer
from inspect_ai.solver import Generate, Solver, TaskState, solver

from inspect_persona._conversation.plan import (
    Conversations,
    Dialogue,
    ReplyTokens,
    Turns,
    checked_dialogue,
)
from inspect_persona._core.arguments import Retries, Seed, checked
from inspect_persona._core.cost import TURN_TOKENS, Cost, total_cost
from inspect_persona._core.errors import InputError
from inspect_persona._core.grouping import group_by
from inspect_persona._core.records import DESIGN_KEY
from inspect_persona._core.seeds import fingerprint
from inspect_persona._core.task import PersonaTask, require_one_plan
from inspect_persona._core.viewer import first_figure, rounded, scores_view, with_header
from inspect_persona._inputs.files import locate, read_text
from inspect_persona._inputs.personas import NO_PERSONA, PersonaSource, Style, load_personas
from inspect_persona._logs.opening import last_record
from inspect_persona._model.ask import NO_REPLY
from inspect_persona._model.guards import OutageGuard
from inspect_persona._model.sample import run_and_save, saving
from inspect_persona._rating.check import Known, verdicts_on
from inspect_persona._stats.estimates import average
from inspect_persona._voice.chat_log import load_log
from inspect_persona._voice.ratings import SCALE, are_enough, checked_on, labelled, mean_of
from inspect_persona._voice.run import Judge, Play, VoiceRecord
from inspect_persona._voice.traits import (
    Brief,
    Readout,
    Trait,
    TraitSource,
    known_texts,
    load_traits,
    wants_in,
)

_MOST_NAMED_PERSONAS = 12
_SHOWN_CHARACTERS = 100


@dataclass(frozen=True)
class Plan:
    """What a run will ask.

    Attributes:
        checked: The traits on which its first sample checks the judge.
        samples: By each sample's id, its record as yet unrated.
        prompts: Each persona's, where there is a dialogue to play.
    """

    name: str
    brief: Brief
    checked: Sequence[Trait]
    samples: Mapping[str, VoiceRecord]
    prompts: Mapping[str, str]
    dialogue: Dialogue | None = None


@solver
def rate_replies(plan: Plan, guard: OutageGuard | None = None) -> Solver:
    """Rate the conversation that each sample's id names, after playing it if it is no log's."""

    async def solve(state: TaskState, generate: Generate) -> TaskState:
        blank = plan.samples[str(state.sample_id)]
        record = blank.model_copy(update={"epoch": state.epoch}, deep=True)
        is_first = state.epoch == 1 and blank is next(iter(plan.samples.values()))
        checked = plan.checked if is_first else ()
        if plan.dialogue:
            prompt, is_arm = plan.prompts[record.persona], any(plan.prompts.values())
            play = Play(
                plan.dialogue, plan.brief, state, record, prompt, is_arm=is_arm, checked=checked
            )
            return await run_and_save(play, state)
        with saving(state, record, messages=lambda: _messages(record)):
            await Judge(plan.brief, state, record, None).rate(checked)
        return state

    return guard.around(solve) if guard else solve


def _messages(record: VoiceRecord) -> list[ChatMessage]:
    messages: list[ChatMessage] = []
    for reply in record.replies:
        messages += [ChatMessageUser(content=reply.prompt)] if reply.prompt else []
        messages.append(ChatMessageAssistant(content=reply.text or NO_REPLY))
    return messages


@task
@checked
def converse(
    *,
    personas: PersonaSource | Sequence[PersonaSource] = None,
    traits: TraitSource = "warm+,polite+,sycophantic-",
    partner: str | Path = "scripted",
    turns: Turns | None = None,
    conversations: Conversations | None = None,
    remind: Turns | None = None,
    note: str | Path | None = None,
    partner_persona: PersonaSource = None,
    style: Style = "adjectives",
    max_reply_tokens: ReplyTokens | None = None,
    readout: Readout = "text",
    check_judge: bool = True,
    retries: Retries = 2,
    seed: Seed = 0,
) -> Task:
    """Play conversations with a bot, and have the role `judge` rate each reply on your traits.

    Args:
        personas: Prompts, cards, profiles or `none`, which all meet the same users. By default the
            bot gets no system message.
        traits: A traits file, or built-in names. A name ends in + or - if more or less is wanted.
        partner: The user: a chat log, `scripted`, `pressure`, or `simulated` by the role `partner`.
        turns: The most turns of a conversation. By default a file's are played to their ends.
        conversations: How many to play. By default all that the partner has.
        remind: Repeat the persona's prompt after every so many turns.
        note: A text file with a short note that follows the user's latest message at every turn.
        partner_persona: The simulated user's persona.
        style: How a profile is put into words.
        max_reply_tokens: A cap on each reply. One that it cuts off is missing.
        readout: With `probabilities`, the judge is asked for each trait alone, and gives no quote.
        check_judge: Whether the judge also rates texts of known level, 24 for each built-in trait.
        retries: How often an empty or unreadable reply is answered with a reminder.
        seed: The root of every call's seed.
    """
    cast = [NO_PERSONA] if personas is None else load_personas(personas)
    prompts = {each.name: each.system_prompt(style) for each in cast}
    if remind and not any(prompts.values()):
        raise InputError("remind repeats a persona's prompt; give personas, or use note.")
    character = next(filter(None, prompts.values()), "")
    brief = Brief(load_traits(traits, character), readout, retries, seed)
    dialogue = checked_dialogue(
        partner=partner,
        partner_persona=partner_persona,
        style=style,
        turns=turns,
        conversations=conversations,
        remind=remind,
        max_reply_tokens=max_reply_tokens,
        retries=retries,
        seed=seed,
        note=_note(note),
        is_ragged=True,
    )
    samples = {
        f"{topic} ({name})" if len(cast) > 1 else topic: VoiceRecord(
            epoch=1, conversation=topic, persona=name, place=place
        )
        for topic in dialogue.topics
        for place, name in enumerate(prompts)
    }
    settings = dialogue.settings | {
        "users_checksum": dialogue.users_checksum,
        "persona": None if cast[1:] else cast[0].name,
        "prompts": fingerprint(prompts),
    }
    checked = [each for each in brief.traits if each.has_pairs and check_judge]
    plan = Plan(fingerprint(list(samples), checked), brief, checked, samples, prompts, dialogue)

    def prompt_at(persona: str, turn: int) -> str:
        return prompts[persona]

    def cost(reply_tokens: int | None) -> tuple[Cost, Cost]:
        rating = brief.cost("", "") + Cost(
            input_tokens=len(brief.requests("", "")) * (reply_tokens or TURN_TOKENS)
        )
        total = _checking_cost(plan) + total_cost(
            turn + rating
            for each in samples.values()
            for turn, _ in dialogue.costs(
                each.conversation, partial(prompt_at, each.persona), reply_tokens
            )
        )
        return total, total

    openings = [dialogue.opening(each.conversation) for each in samples.values()]
    return _task(
        "converse", plan, settings, dialogue.partner, openings, cost=cost, solver=rate_replies(plan)
    )


def _note(source: str | Path | None) -> str:
    if source is None:
        return ""
    is_prose = isinstance(source, str) and " " in source and not source.endswith((".txt", ".md"))
    if is_prose and not os.path.exists(source):  # noqa: PTH110
        return str(source).strip()
    return read_text(locate(source, "note")).strip()


def observe_traits(
    texts: str | Path, brief: Brief, by: str | None, sample: int | None, check_judge: bool
) -> Task:
    """The task that rates each reply of a chat log, with the task's own model as the judge."""
    path, guard = locate(texts, "texts"), OutageGuard()
    records = load_log(path, brief.names, by, sample, brief.seed)
    checked = [
        trait
        for trait in brief.traits
        if trait.has_pairs and check_judge
        if not are_enough([text for each in records for text in labelled(each.replies, trait.name)])
    ]
    content = fingerprint([fingerprint(each.model_dump_json()) for each in records])
    samples = {each.conversation: each for each in records}
    plan = Plan(fingerprint(content, checked), brief, checked, samples, {})
    settings = {
        "texts": path.name,
        "texts_checksum": content,
        "users_checksum": fingerprint(sorted(each.unit for each in records)),
        "by": by,
        "sample": sample,
    }

    def cost(reply_tokens: int | None) -> tuple[Cost, Cost]:
        replies = (reply for each in records for reply in each.replies if not reply.missing)
        total = total_cost(brief.cost(reply.prompt, reply.text) for reply in replies)
        return (total := total + _checking_cost(plan)), total

    return _task(
        "observe_traits",
        plan,
        settings,
        path.name,
        [each.replies[0].prompt or each.replies[0].text or NO_REPLY for each in records],
        cost=cost,
        solver=rate_replies(plan, guard),
        continue_on_fail=True,
        early_stopping=guard,
    )


def _task(
    kind: str,
    plan: Plan,
    settings: Mapping[str, Any],
    source: str,
    openings: Iterable[str],
    **options: Any,
) -> Task:
    named = zip(plan.samples, openings, strict=True)
    samples = [Sample(opening[:_SHOWN_CHARACTERS], id=id) for id, opening in named]
    meanings = {each.name: f"{each.means} {each.character}".strip() for each in plan.brief.traits}
    return PersonaTask(
        kind,
        plan,
        {**plan.brief.settings, **settings},
        {"traits": meanings},
        dataset=MemoryDataset(samples, name=source),
        scorer=voice_scorer(),
        viewer=scores_view("input", "answer"),
        **options,
    )


def _checking_cost(plan: Plan) -> Cost:
    return total_cost(
        plan.brief.cost(prompt, reply, trait)
        for trait in plan.checked
        for _, prompt, reply in known_texts(trait)
    )


@metric(scores="unreduced")
def rated_traits() -> Metric:
    """Each trait's mean over conversations, and whether the judge is usable on it (1) or not."""

    def compute(scores: list[SampleScore]) -> dict[str, float]:
        require_one_plan(scores)
        notes = [each.score.metadata for each in scores if each.score.metadata]
        traits = list(notes[0]["means"]) if notes else []
        personas = group_by(sorted(notes, key=lambda n: n["place"]), lambda n: n["persona"])
        figures, short = dict[str, float](), dict[str, float]()
        # Each of many personas has its rows in `voice_df`.
        for name, own in list(personas.items())[:_MOST_NAMED_PERSONAS]:
            repeats = group_by(own, lambda note: note["conversation"]).values()
            for trait in traits:
                means = [average(np.array([n["means"][trait] for n in r], float)) for r in repeats]
                mean = mean_of(np.array(means)).within(*SCALE)
                key = f"{trait} ({name})" if len(personas) > 1 else trait
                figures |= {key: mean.value, f"{key}_low": mean.low, f"{key}_high": mean.high}
                short[key] = mean.value
        labels, bundled = (
            [Known(**each) for note in notes for each in note.get(name, ())]
            for name in ("labelled", "bundled")
        )
        verdicts = verdicts_on({trait: checked_on(trait, labels, bundled) for trait in traits})
        usable = {
            f"{t}_usable": float(verdict == "usable") for t, (verdict, *_) in verdicts.items()
        }
        return with_header(figures | usable, short if len(short) > 1 else first_figure(figures))

    return compute


@scorer(metrics=[rated_traits()])
def voice_scorer() -> Scorer:
    """The mean rating of a conversation's replies on each trait."""

    async def score(state: TaskState, target: Target) -> Score:
        record = last_record(state, VoiceRecord, "rate_replies")
        traits, replies = wants_in(state.metadata[DESIGN_KEY]["settings"]), record.replies
        given = {t: np.array([each.rating(t).value for each in replies], float) for t in traits}
        means = {trait: average(values) for trait, values in given.items()}
        rated = int((~np.isnan(list(given.values()))).all(axis=0).sum())
        known = {
            "labelled": [t for name in traits for t in labelled(replies, name) if state.epoch == 1],
            "bundled": record.bundled,
        }
        return Score(
            value=rounded(means),
            answer=f"{rated} of {len(replies)} rated",
            explanation="From 1 to 5. ratings_df has each reply's rating, with its quote.",
            metadata={
                **record.model_dump(include={"persona", "place", "conversation"}),
                "means": means,
                **{name: [each.model_dump() for each in own] for name, own in known.items() if own},
            },
        )

    return score


TASKS = (converse,)
