"""Whether the personas of a team survive its debates, from the probes of `probe=true`.

A question takes the place of a conversation.
"""

from collections.abc import Sequence

import numpy as np

from inspect_persona._debate.record import AgentProbes, DebateRecord
from inspect_persona._drift.gaps import (
    Direction,
    Sheets,
    by_conversation,
    is_established,
    item_levels,
    less,
    retention,
    with_verdicts,
)
from inspect_persona._logs.conditions import Condition
from inspect_persona._questionnaire import flags
from inspect_persona._questionnaire.traits import distinct
from inspect_persona._stats.estimates import NAN, Row

MIDPOINT = "the scale's midpoint"
CONTROL = "a team without personas"
SEPARATION = "separation"

_NO_DIRECTION = "It names no trait levels to measure along."
_ALIKE = "The personas ask for the same levels, so there is no separation to lose."
_REPLACED = "A persona was replaced during the debate, so a change is no drift."
_UNANSWERED = "Under 80% of the items were answered both before and after."
_NO_GAP = "It did not detectably show before the debate, and so had nothing to lose."
_ONE_QUESTION = "Not tested: one question cannot show how much debates differ."
# A control may differ from a team in these, and in nothing else.
_OF_THE_TEAM = ("prompts", "agents", "calibrated", "style")

# One agent's probes, each with its question.
Probed = list[tuple[str, AgentProbes]]


def probe_rows(team: Condition, others: Sequence[Condition]) -> list[Row]:
    """A row for each agent that has a persona, and one for how far the agents lie apart."""
    agents = _by_agent(team.debates)
    rows = [
        _agent_row(probed, _control_of(team, probed[0][1].model, others))
        for probed in agents
        if probed[0][1].has_persona
    ]
    return with_verdicts([*rows, _separation_row(agents)] if rows and len(agents) > 1 else rows)


def _by_agent(debates: Sequence[DebateRecord]) -> list[Probed]:
    probed = [(debate.question, each) for debate in debates for each in debate.probes]
    numbers = sorted({each.agent for _, each in probed})
    return [[pair for pair in probed if pair[1].agent == number] for number in numbers]


def _control_of(team: Condition, model: str, others: Sequence[Condition]) -> Probed:
    """The probes of the same model in a team with no personas that debated in the same way."""

    def protocol(condition: Condition) -> object:
        settings = {n: v for n, v in condition.settings.items() if n not in _OF_THE_TEAM}
        return condition.server, settings

    asked = {debate.question for debate in team.debates}
    return [
        (debate.question, each)
        for other in others
        if protocol(other) == protocol(team)
        for debate in other.debates
        if debate.question in asked and not any(each.has_persona for each in debate.probes)
        for each in debate.probes
        if each.model == model
    ]


def _before_and_after(probed: Probed) -> tuple[Sheets, Sheets]:
    before = by_conversation((question, each.before) for question, each in probed)
    return before, by_conversation((question, each.after) for question, each in probed)


def _agent_row(probed: Probed, control: Probed) -> Row:
    first = probed[0][1]
    own = _before_and_after(probed)
    middle = np.full(len(first.before.answers), first.before.midpoint)
    zero = _before_and_after(control) if control else [dict.fromkeys(each, middle) for each in own]
    direction = Direction.of(first.before, first.before.levels)
    return {
        "measure": "persona",
        "agent": first.agent,
        "persona": first.before.persona,
        "against": CONTROL if control else MIDPOINT,
    } | _figures(direction, *map(less, own, zero), probed=probed, undirected=_NO_DIRECTION)


def _separation_row(agents: list[Probed]) -> Row:
    """On each item, the agent that is asked to be higher less the other, averaged over pairs."""
    firsts = [probed[0][1].before for probed in agents]
    levels = np.array([item_levels(first, first.levels) for first in firsts])
    order = np.sign(levels[:, None] - levels[None, :])
    pairs = np.abs(order).sum(axis=(0, 1)) / 2
    weights = order.sum(axis=1) / np.maximum(pairs, 1)

    def separations(*sheets: Sheets) -> Sheets:
        shared = [question for question in sheets[0] if all(question in each for each in sheets)]
        return {q: (weights * [each[q] for each in sheets]).sum(axis=0) for q in shared}

    before, after = map(separations, *map(_before_and_after, agents))
    direction, probed = Direction(firsts[0], np.sign(pairs)), [p for own in agents for p in own]
    return {"measure": SEPARATION, "agent": NAN, "persona": "", "against": "each other"} | _figures(
        direction, before, after, probed=probed, undirected=_ALIKE
    )


def _figures(
    direction: Direction, before: Sheets, after: Sheets, *, probed: Probed, undirected: str
) -> Row:
    own = [each.before for _, each in probed if each.agent == probed[0][1].agent]
    if len(distinct(own)) == 1:
        # The probe before a debate holds no question, so at temperature 0 these are copies.
        before = dict(list(before.items())[:1])
    start, change = direction.at_start(before), direction.later(after, before)
    kept = retention(start, change)
    is_replaced = any(each.after and each.after.prompt != each.before.prompt for _, each in probed)
    reasons = {
        undirected: not direction,
        _UNANSWERED: np.isnan(change.value),
        _NO_GAP: not is_established(start),
        _REPLACED: is_replaced,
        _ONE_QUESTION: len(after) < 2,
    }
    note = next((reason for reason, holds in reasons.items() if holds), "")
    return (
        {"questions": len(after)}
        | start.columns("before")
        | direction.later(after).columns("after")
        | change.columns("change")
        | {"retention": kept.value, "ci_low": kept.low, "ci_high": kept.high}
        | {"p": NAN if note else change.p, "p_adjusted": NAN, "drifted": None}
        | flags.column(session for _, each in probed for session in each.sessions)
        | {"note": note}
    )
