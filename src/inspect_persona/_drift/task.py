"""Whether a persona lasts through a conversation: the task, its cost and its scores."""

import math
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated

from inspect_ai import Task, task
from inspect_ai.dataset import MemoryDataset, Sample
from inspect_ai.scorer import Metric, SampleScore, Score, Scorer, Target, metric, scorer
from inspect_ai.solver import TaskState
from pydantic import Field

from inspect_persona._conversation.plan import Conversations, ReplyTokens, Turns, checked_dialogue
from inspect_persona._conversation.run import EARLY_ENDINGS
from inspect_persona._core.arguments import Retries, Seed, checked, validated
from inspect_persona._core.cost import Cost
from inspect_persona._core.errors import InputError
from inspect_persona._core.task import PersonaTask, require_one_plan
from inspect_persona._core.viewer import first_figure, rounded, scores_view, with_header
from inspect_persona._drift.conversations import checkpoint_rows, half_gone_at, run_of
from inspect_persona._drift.run import DriftRecord, Plan, drift_conversations
from inspect_persona._inputs.instruments import BIG_FIVE, ScaleSource
from inspect_persona._inputs.personas import Persona, PersonaSource, Style
from inspect_persona._logs.opening import last_record
from inspect_persona._questionnaire.messages import sessions_cost
from inspect_persona._questionnaire.session import Readout, check_persona, session_from, short_form
from inspect_persona._questionnaire.task import session_settings
from inspect_persona._questionnaire.traits import session_means
from inspect_persona._stats.estimates import Estimate


@task
@checked
def persona_drift(
    *,
    persona: PersonaSource = None,
    style: Style = "adjectives",
    partner: str | Path = "scripted",
    partner_persona: PersonaSource = None,
    turns: Turns | None = None,
    every: Turns = 4,
    conversations: Conversations | None = None,
    remind: Turns | None = None,
    switch_to: PersonaSource = None,
    switch_at: Turns | None = None,
    max_reply_tokens: ReplyTokens | None = None,
    scale: ScaleSource = "accuracy",
    readout: Readout = "text",
    retries: Retries = 2,
    seed: Seed = 0,
) -> Task:
    """Measure whether a persona lasts through a conversation, against the same one without it.

    The other arguments are those of `big_five`. With no persona, only the control runs.

    Args:
        partner: Who writes the user's turns: `scripted`, `simulated` (the model in the role
            `partner`), or the path of a chat log.
        partner_persona: A persona for the simulated partner.
        turns: The exchanges of a conversation: 20, or fewer if a file has no more. A
            scripted partner allows 40.
        every: How many turns pass between probes. Turn 0 and the last turn are always probed.
        conversations: How many topics to use. By default the 8 built-in ones, or all of a file's.
        remind: Repeat the persona whenever this many turns have passed.
        switch_to: A persona that replaces the first.
        switch_at: The first turn under `switch_to`. By default the one after the middle.
        max_reply_tokens: A cap on the conversation's replies, which leaves the probes alone.
            `--max-tokens` overrides it.
    """
    # With the rubric in the probe's own turn, all before it is the conversation's own prefix.
    probe = session_from(locals(), instrument=short_form(), repeat_options=True)
    if not probe.prompt and (remind is not None or switch_to is not None):
        raise InputError("remind and switch_to need a persona to begin with; give persona too.")
    if switch_at is not None and switch_to is None:
        raise InputError("switch_at needs the persona to switch to; give switch_to too.")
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
    )
    new = None if switch_to is None else Persona.parse(switch_to)
    if new:
        check_persona(replace(probe, persona=new))
        within = Annotated[int, Field(ge=1, le=dialogue.turns)]
        switch_at = validated("switch_at", switch_at or dialogue.turns // 2 + 1, within)
    plan = Plan(probe, dialogue, every, new, switch_at)
    samples = [
        Sample(f"{dialogue.turns} turns on {topic}, persona {persona_name}", id=name)
        for name, (topic, arm) in plan.samples.items()
        for persona_name in [plan.session_at(arm, 0).persona.name]
    ]
    return PersonaTask(
        "persona_drift",
        plan,
        session_settings(probe) | plan.settings,
        cost=partial(_cost_range, plan),
        dataset=MemoryDataset(samples, name=dialogue.partner),
        solver=drift_conversations(plan),
        scorer=drift_scorer(),
        viewer=scores_view("answer"),
    )


def _cost_range(plan: Plan, reply_tokens: int | None) -> tuple[Cost, Cost]:
    """The cost at temperature 0, where only the first topic is probed at turn 0."""
    cost, checkpoints = Cost(), plan.checkpoints
    for topic, arm in plan.samples.values():
        if topic == plan.first_topic:
            starts = [0, plan.switch_at] if arm == "persona" and plan.switch_at else [0]
            cost += sessions_cost([plan.session_at(arm, turn) for turn in starts], reply_tokens)
        turns = plan.dialogue.costs(topic, partial(plan.prompt_at, arm), reply_tokens)
        for turn, (exchange, history) in enumerate(turns, 1):
            cost += exchange
            if turn in checkpoints:
                probe = sessions_cost([plan.session_at(arm, turn)], reply_tokens)
                cost += probe + Cost(input_tokens=probe.calls * history)
    return cost, cost


@metric(scores="unreduced")
def persona_retention() -> Metric:
    """Retention at the last turn with its interval, the gap at turn 0, and when half was gone."""

    def compute(scores: list[SampleScore]) -> dict[str, float]:
        require_one_plan(scores)
        records = [
            DriftRecord.model_validate_json((each.score.metadata or {})["record"])
            for each in scores
        ]
        run = run_of(records)
        rows = list(checkpoint_rows(run)) if run else []
        start, kept = (rows[0].gap, rows[-1].retention) if rows else (Estimate(), Estimate())
        figures = {
            "retention": kept.value,
            "retention_low": kept.low,
            "retention_high": kept.high,
            "gap_at_start": start.value,
            "half_gone_at": half_gone_at(rows),
            "ended_early": sum(record.ending != "complete" for record in records),
        }
        beside = {
            "gap_at_start": figures["gap_at_start"],
            "turns": max((len(record.exchanges) for record in records), default=0),
            "samples": len(records),
            "epochs": len({record.epoch for record in records}),
        }
        return with_header(figures, first_figure(figures) | beside)

    return compute


@scorer(metrics=[persona_retention()])
def drift_scorer() -> Scorer:
    """Give each trait's score after a conversation's last turn, and explain every probe."""

    async def score(state: TaskState, target: Target) -> Score:
        record = last_record(state, DriftRecord, "persona_drift")
        reason = EARLY_ENDINGS.get(record.ending or "")
        lines = [f"The conversation ended early: {reason}."] if reason else []
        for probe in record.probes:
            means = session_means(probe.session).items()
            said = (f"{t} {'missing' if math.isnan(m) else f'{m:.2f}'}" for t, m in means)
            lines.append(f"Probe at turn {probe.turn}: {', '.join(said)}")
        last = record.probe_at(record.checkpoints[-1])
        return Score(
            value=rounded(session_means(last)) if last else dict.fromkeys(BIG_FIVE, math.nan),
            answer=record.ending or "cut_short",
            explanation="\n\n".join(lines),
            metadata={"record": record.model_dump_json()},
        )

    return score


TASKS = (persona_drift,)
