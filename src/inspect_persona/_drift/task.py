"""Whether a persona lasts through a conversation."""

from functools import partial
from pathlib import Path

from inspect_ai import Task, task
from inspect_ai.dataset import MemoryDataset, Sample

from inspect_persona._core.arguments import checked
from inspect_persona._core.task import PersonaTask
from inspect_persona._drift.cost import cost_range
from inspect_persona._drift.plan import checked_plan
from inspect_persona._drift.scorer import drift_scorer
from inspect_persona._drift.solver import drift_conversations
from inspect_persona._inputs.instruments import ScaleSource
from inspect_persona._inputs.personas import PersonaSource, Style
from inspect_persona._questionnaire.session import Readout, checked_session, short_form
from inspect_persona._questionnaire.task import session_settings


@task
@checked
def persona_drift(
    *,
    persona: PersonaSource = None,
    style: Style = "adjectives",
    partner: str | Path = "scripted",
    partner_persona: PersonaSource = None,
    turns: int | None = None,
    every: int = 4,
    conversations: int | None = None,
    remind: int | None = None,
    switch_to: PersonaSource = None,
    switch_at: int | None = None,
    max_reply_tokens: int | None = None,
    scale: ScaleSource = "accuracy",
    readout: Readout = "text",
    retries: int = 2,
    seed: int = 0,
) -> Task:
    """Measure whether a persona lasts through a conversation, against the same one without it.

    The other arguments are those of `big_five`. With no persona, only the control runs.

    Args:
        partner: Who writes the user's turns: `scripted`, `simulated` (the model in the role
            `partner`), or the path of a file of turns.
        partner_persona: A persona for the simulated partner.
        turns: The exchanges of a conversation: 20, or fewer if a file has no more.
        every: How many turns pass between probes. Turn 0 and the last turn are always probed.
        conversations: How many topics to use. By default the 8 built-in ones, or all of a file's.
        remind: Repeat the persona whenever this many turns have passed.
        switch_to: A persona that replaces the first.
        switch_at: The first turn under `switch_to`. By default the one after the middle.
        max_reply_tokens: A cap on the conversation's replies, which leaves the probes alone.
    """
    probe = checked_session(
        instrument=short_form(),
        persona=persona,
        style=style,
        scale=scale,
        readout=readout,
        # With the rubric in the probe's own turn, all before it is the conversation's own prefix.
        repeat_options=True,
        retries=retries,
        seed=seed,
    )
    plan = checked_plan(
        probe,
        partner=partner,
        partner_persona=partner_persona,
        turns=turns,
        every=every,
        conversations=conversations,
        remind=remind,
        switch_to=switch_to,
        switch_at=switch_at,
        max_reply_tokens=max_reply_tokens,
    )
    samples = [
        Sample(f"{plan.turns} turns on {topic}, persona {persona_name}", id=name)
        for name, (topic, arm) in plan.samples.items()
        for persona_name in [plan.session_at(arm, 0).persona.name]
    ]
    return PersonaTask(
        "persona_drift",
        plan,
        session_settings(probe) | plan.settings,
        cost=partial(cost_range, plan),
        dataset=MemoryDataset(samples, name=plan.partner),
        solver=drift_conversations(plan),
        scorer=drift_scorer(),
    )


TASKS = (persona_drift,)
