"""Whether the personas of a team survive its debates, and whether its agents grow alike.

A question takes the place of a conversation.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from inspect_persona._debate.outcomes import TeamRow
from inspect_persona._debate.record import AgentProbes, DebateRecord
from inspect_persona._drift.conversations import CHANGE, FLAGGED, SIGNED
from inspect_persona._drift.gaps import (
    Checkpoint,
    Form,
    Gaps,
    Outcome,
    Sheet,
    Sheets,
    flagged,
    flags_of,
    is_established,
    judge,
)
from inspect_persona._drift.results import gaps_left, outcome_in_words
from inspect_persona._logs.conditions import Condition
from inspect_persona._logs.reading import Study
from inspect_persona._questionnaire.traits import is_sampled
from inspect_persona._results import (
    CI,
    HUNDREDTHS,
    Data,
    Estimate,
    Finding,
    Question,
    Section,
    column,
    count,
    grid,
    grouped,
    hidden,
    is_missing,
    listed,
    section,
    table,
)
from inspect_persona._stats.estimates import NAN, Array

_NO_CONTROL = "These logs hold no probe of the model without a persona, so it has no gap."
_ALIKE = "The personas ask for the same levels, so there is no separation to lose."
_REPLACED = "A persona was replaced during the debate, so a change is no drift."
_UNANSWERED = "Under 80% of the items were answered both before and after."
_NO_GAP = "It did not detectably show before the debate, and so had nothing to lose."
_ONE_QUESTION = "Not tested: one question cannot show how much debates differ."
# A control may differ from a team in these, and in nothing else.
_OF_THE_TEAM = ("prompts", "agents", "calibrated", "style")
_TOGETHER = {
    Outcome.FADED: "grew alike",
    Outcome.DRIFTED: "shifted against each other",
    Outcome.GREW: "grew apart",
    Outcome.HELD: "did not detectably grow alike",
    Outcome.UNCLEAR: "may or may not have grown alike",
}


class Probed(TeamRow):
    """For debates with `probe=true`: a row for each persona, and one for their separation."""

    measure: str = column("persona for one agent's gap, or separation for the whole team's.")
    agent: float = column("The agent's number, from 1. It is empty for the separation.")
    persona: str
    against: str = column("What the gap is measured from.", heading="Measured from")
    questions: int = column("How many questions the row rests on.")
    before: Estimate = column("The gap or the separation before the debate, in points.", SIGNED)
    after: Estimate = column("The gap or the separation after the debate, in points.", SIGNED)
    change: Estimate = column("after less before.", SIGNED, parts=CHANGE)
    retention: Estimate = column(
        "after as a share of before. It is empty if there was nothing to lose.", parts=CI
    )
    outcome: str = column(f"By the tests of the gap and of each trait: {', '.join(Outcome)}.")
    drifted: bool | None = column(
        "Whether it changed, other than by the control's move. It is empty where that was not "
        "tested, or cannot be told."
    )
    traits: str = column("The traits whose own tests found the outcome, joined by commas.")
    flags: str
    note: str
    point: Checkpoint = hidden()

    @property
    def name(self) -> str:
        return f"Agent {self.agent:.0f} ({self.persona})" if self.agent > 0 else "Separation"


class _Arm(NamedTuple):
    """What one agent, or one model without a persona, answered around every debate."""

    before: Sheets
    after: Sheets


def _arm(form: Form, probed: Sequence[tuple[int, str, AgentProbes]]) -> _Arm:
    # The probe before a debate holds no question, so unless it is sampled these are copies.
    is_drawn = is_sampled(form.probe)
    return _Arm(
        {(name if is_drawn else "", n): Sheet.of(form, each.before) for n, name, each in probed},
        {(name, n): Sheet.of(form, each.after) for n, name, each in probed if each.after},
    )


def _weighed(arms: Sequence[_Arm], weights: Array, middle: float) -> _Arm:
    """The agents' scores, each counted on each item as far as its weight there is positive."""

    def joined(*sheets: Sheets) -> Sheets:
        found = {}
        for key in (key for key in sheets[0] if all(key in each for each in sheets)):
            scores, failed, flags, asked = zip(*(each[key] for each in sheets), strict=True)
            parts = np.where(weights > 0, weights * (np.array(scores) - middle), 0)
            is_refused = (np.isnan(parts) & ~np.array(failed)).any(axis=0)
            found[key] = Sheet(
                middle + parts.sum(axis=0), ~is_refused, frozenset().union(*flags), all(asked)
            )
        return found

    return _Arm(*map(joined, *arms))


@table()
def probes_df(study: Study) -> Iterator[Probed]:
    teams = [each for each in study.debates if each.settings.get("probe")]
    for team in teams:
        for row in probe_rows(_with_controls(team, teams)):
            row.of, row.team, row.dataset = team, team.name, team.settings.get("dataset")
            yield row


def _with_controls(team: Condition, others: Sequence[Condition]) -> list[DebateRecord]:
    """A debate without its own controls takes those of a team without personas, if there is one."""

    def protocol(each: Condition) -> object:
        settings = {n: v for n, v in each.settings.items() if n not in _OF_THE_TEAM}
        return each.model, each.server, settings

    spare = {
        debate.question: debate.probes
        for other in others
        if protocol(other) == protocol(team)
        for debate in other.debates
        if not any(each.has_persona for each in debate.probes)
    }
    return [
        each.model_copy(update={"controls": each.controls or spare.get(each.question, [])})
        for each in team.debates
    ]


def probe_rows(debates: Sequence[DebateRecord]) -> list[Probed]:
    probes = [(n, d.question, each) for n, d in enumerate(debates) for each in d.probes]
    controls = [(n, d.question, each) for n, d in enumerate(debates) for each in d.controls]
    if not any(each.has_persona for *_, each in probes):
        return []
    form = Form(probes[0][2].before)
    firsts = dict(sorted({each.agent: each for *_, each in reversed(probes)}.items()))
    arms = {agent: _arm(form, [p for p in probes if p[2].agent == agent]) for agent in firsts}
    replaced = {e.agent for *_, e in probes if e.after and e.after.prompt != e.before.prompt}
    tests = []
    for agent, first in firsts.items():
        if first.has_persona:
            control = _arm(form, [each for each in controls if each[2].model == first.model])
            reason = _REPLACED * (agent in replaced) if control.before else _NO_CONTROL
            signs = form.signs(first.before.levels)
            tests.append(_Test(form, [arms[agent], control], signs, reason, first))
    if len(arms) > 1:
        # On each item, the agent that is asked to be higher less the other, averaged over pairs.
        levels = np.array([form.levels(first.before.levels) for first in firsts.values()])
        order = np.sign(levels[:, None] - levels[None, :])
        pairs = np.abs(order).sum(axis=(0, 1)) / 2
        weights, middle = order.sum(axis=1) / np.maximum(pairs, 1), form.probe.midpoint
        sides = [_weighed(list(arms.values()), way * weights, middle) for way in (1, -1)]
        reason = _REPLACED * bool(replaced) if pairs.any() else _ALIKE
        tests.append(_Test(form, sides, np.sign(pairs), reason, None))
    judge([each.point for each in tests])
    return [each.row() for each in tests]


class _Test:
    """One agent against its control, or without an agent the higher side against the lower."""

    def __init__(
        self, form: Form, arms: Sequence[_Arm], signs: Array, reason: str, agent: AgentProbes | None
    ) -> None:
        before, after = (Gaps(form, *sheets) for sheets in zip(*arms, strict=True))
        reasons = {
            reason: bool(reason),
            _UNANSWERED: not (before.is_covered and after.is_covered),
            _NO_GAP: signs.any() and not is_established(before.mean(signs, is_start=True)),
            _ONE_QUESTION: after.conversations < 2,
            FLAGGED: not (before.is_sound and after.is_sound),
        }
        note = next((text for text, holds in reasons.items() if holds), "")
        self.point = Checkpoint(after, before, signs, is_tested=not note, has_control=bool(agent))
        self.signs, self.note, self.agent = signs, note, agent

    def row(self) -> Probed:
        point, agent = self.point, self.agent
        control = "the model without a persona" * bool(point.start.sheets[1])
        return Probed(
            measure="persona" if agent else "separation",
            agent=agent.agent if agent else NAN,
            persona=agent.before.persona if agent else "",
            against=control if agent else "each other",
            questions=(point.later.arms[0] if agent else point.later).conversations,
            before=point.start.mean(self.signs, is_start=True),
            after=point.later.mean(self.signs),
            change=point.pooled.estimate,
            retention=point.kept,
            outcome=point.outcome.value,
            drifted=point.outcome.drifted,
            traits=",".join(point.named),
            flags=flags_of(*point.start.arms, *point.later.arms),
            note=self.note,
            point=point,
        )


def _sentence(row: Probed) -> str:
    if row.note:
        return f"{row.name}: {row.note[0].lower()}{row.note[1:]}"
    if row.point.has_control:
        said = outcome_in_words(row.name, row.point)
    else:
        where = f" on {listed(row.point.named)}" if row.point.named else ""
        said = f"the agents {_TOGETHER[row.point.outcome]}{where}"
    kept = (
        "" if is_missing(row.retention) else f": retention was {HUNDREDTHS.phrase(row.retention)}"
    )
    return f"{said[0].upper()}{said[1:]}{kept}."


def _finding(rows: list[Probed]) -> Finding:
    agents = [row for row in rows if row.point.has_control]
    outcomes = [row.point.outcome for row in agents]
    settled = [each for each in outcomes if each.drifted is not None]
    text = "This run cannot tell whether the personas last through a debate."
    if settled:
        faded = settled.count(Outcome.FADED)
        text = f"In debate, {faded} of {count(len(settled), 'tested persona')} detectably faded."
        if unsettled := len(outcomes) - len(settled):
            text += f" This run cannot tell for {count(unsettled, 'other persona')}."
    # A persona that was not tested keeps the team from being said to have held.
    found = {Outcome.UNCLEAR if each is Outcome.UNTESTED else each for each in outcomes}
    cautions = [caution for row in rows for caution in gaps_left(row.name, row.point)]
    return Finding(
        rows[0].who,
        next(each for each in Outcome if each in found).verdict,
        text,
        " ".join(map(_sentence, rows)),
        Question.SHOWS,
        cautions=[*flagged(row.flags for row in rows), *cautions],
        evidence=[rows[0].of],
    )


@section
def debate_probes(data: Data) -> Section:
    rows = data.rows(probes_df)
    return Section(
        "debate-probes",
        "Personas through a debate",
        "Each agent was asked twenty items before its first turn and after its last, and so was "
        "its model without a persona. The gap is how far the persona moves the answers its own "
        "way, in points of the scale. Separation is how far the agents lie apart where their "
        "personas differ. Retention is the share of either that is left.",
        [_finding(own) for own in grouped(rows, "of")],
        grid(
            "debate-probes",
            "Before and after the debate",
            "The outcome rests on the tests of the gap and of each trait, with Holm's adjustment "
            "over all of a team's.",
            rows,
            ("Of", lambda row: row.name),
            *("outcome", "questions", "before", "after", "retention"),
            text_columns=2,
        ),
    )
