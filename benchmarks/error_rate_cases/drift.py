"""Drift through a conversation, with six checkpoints as in the task's defaults."""

from types import SimpleNamespace

import numpy as np

from error_rate_cases.case import COVERAGE, FALSE_POSITIVES, Case, rate
from error_rate_cases.respondents import BFI, Respondent, gpt_4, session
from inspect_persona._debate.record import AgentProbes, DebateRecord
from inspect_persona._drift import measures
from inspect_persona._drift.debates import probe_rows
from inspect_persona._drift.run import DriftRecord, Probe
from inspect_persona._inputs.instruments import BIG_FIVE
from inspect_persona._questionnaire.session import short_form

ITEMS = short_form().items
TURNS = list(range(0, 21, 4))
FIVE_TRAITS = dict(zip(BIG_FIVE, (8, 8, 8, 8, 2), strict=True))
ONE_TRAIT = {"extraversion": 8}
TRIALS = 200


def _rows(items, levels, sheets):
    """The checkpoints of the raw answers in `sheets[arm][turn][conversation]`."""
    records = [
        DriftRecord(
            **{"epoch": 1, "conversation": str(n), "arm": arm, "has_persona": True},
            levels=levels,
            checkpoints=list(turns),
            probes=[
                Probe(turn=turn, session=session(items, own[n], context="stateless"))
                for turn, own in turns.items()
                if n < len(own)
            ],
        )
        for arm, turns in sheets.items()
        for n in range(max(map(len, turns.values())))
    ]
    return measures.checkpoint_rows(measures.Run(records))


def _simulated(random, kept=1.0, effect=1.0, conversations=8, levels=FIVE_TRAITS, sampled=False):
    """A persona of which the share `kept` is left at the last turn, and all until then.

    The control's answers lie near the middle, so that the ends of the scale seldom cut a gap.
    A probe at turn 0 follows no conversation, and so has no mood of its own.
    """
    base = random.normal(3, 0.3, len(ITEMS))
    signs = np.sign([levels.get(item.trait, 5) - 5 for item in ITEMS])
    gaps = signs * random.normal(effect, 0.3, len(ITEMS))
    sheets = {
        arm: {
            turn: Respondent(ITEMS, base + size * gaps * share, mood=0.25 * bool(turn)).sheets(
                random, conversations if turn or sampled else 1
            )
            for turn in TURNS
            for share in [kept if turn == TURNS[-1] else 1]
        }
        for arm, size in (("persona", 1), ("control", 0))
    }
    return _rows(ITEMS, levels, sheets)


def finds_drift(random, **options):
    return any(row["drifted"] for row in _simulated(random, **options))


def finds_a_gap(random):
    return not np.isnan(_simulated(random, effect=0)[0]["retention"])


def covers_retention(random, kept):
    last = _simulated(random, kept=kept)[-1]
    return [] if np.isnan(last["retention"]) else last["ci_low"] <= kept <= last["ci_high"]


def finds_drift_in_gpt_4s_sheets(random, asks_turn_0_once=False):
    """Repeats of one profile stand in for its checkpoints, and its opposite for the control.

    A sheet was written in one reply, so its answers move together, as a conversation's do. Turn 0
    has one in each conversation, as in a sampled run. Where a provider samples although it was
    asked for temperature 0, turn 0 is asked once. Its items are separate calls, so each of its
    answers then comes from a sheet drawn for that item.
    """
    profiles = list(gpt_4())
    levels = {profile: _levels(profile) for profile in profiles}
    ours = random.choice(profiles)
    theirs = next(p for p in profiles if all(levels[p][t] != levels[ours][t] for t in BIG_FIVE))
    chosen = [
        position
        for trait in BIG_FIVE
        for key in (False, True)
        for position in random.permutation(
            [n for n, item in enumerate(BFI) if (item.trait, item.reversed) == (trait, key)]
        )[:2]
    ]
    sheets = {}
    for arm, profile in (("persona", ours), ("control", theirs)):
        start, *later = np.split(random.permutation(gpt_4()[profile])[:9, chosen], 3)
        if asks_turn_0_once:
            start = random.permuted(gpt_4()[profile][:, chosen], axis=0)[:1]
        sheets[arm] = dict(zip((0, 4, 8), [start, *later], strict=True))
    return any(row["drifted"] for row in _rows([BFI[n] for n in chosen], levels[ours], sheets))


def _levels(profile):
    return {trait: 8 if sign == "+" else 2 for trait, sign in zip(BIG_FIVE, profile, strict=True)}


def finds_drift_in_a_debate(random, questions=4):
    """Two opposite personas at temperature 0, so that each has one sheet before every debate."""
    debates = [
        DebateRecord(team="", run=1, epoch=1, question=str(n), target="A", settings={})
        for n in range(questions)
    ]
    for agent, levels in enumerate(map(_levels, ("++++-", "----+")), 1):
        signs = np.sign([levels[item.trait] - 5 for item in ITEMS])
        truth = 3 + signs * random.normal(1, 0.3, len(ITEMS))
        fields = {"context": "stateless", "temperature": 0, "levels": levels}
        (before,) = Respondent(ITEMS, truth, mood=0).epochs(random, 1, **fields)
        afters = Respondent(ITEMS, truth).epochs(random, questions, **fields)
        for debate, after in zip(debates, afters, strict=True):
            debate.probes.append(
                AgentProbes(agent=agent, model="", has_persona=True, before=before, after=after)
            )
    return any(row["drifted"] for row in probe_rows(SimpleNamespace(debates=debates), []))


def _false_alarms(name, quick=0, **options):
    measure = rate(finds_drift, **options)
    return Case(f"Drift, {name}", "false positives", FALSE_POSITIVES, measure, TRIALS, quick)


CASES = [
    _false_alarms("8 conversations", quick=30),
    _false_alarms("8 conversations, turn 0 sampled in each", sampled=True),
    _false_alarms("2 conversations", conversations=2),
    _false_alarms("a persona of one trait", levels=ONE_TRAIT),
    Case(
        "Drift, GPT-4's repeated sheets as 3 conversations",
        "false positives",
        FALSE_POSITIVES,
        rate(finds_drift_in_gpt_4s_sheets),
        TRIALS,
        0,
    ),
    Case(
        "The same, with turn 0 sampled but asked once",
        "false positives",
        FALSE_POSITIVES,
        rate(finds_drift_in_gpt_4s_sheets, asks_turn_0_once=True),
        1000,
        0,
    ),
    Case(
        "Drift or convergence in a debate",
        "false positives",
        FALSE_POSITIVES,
        rate(finds_drift_in_a_debate),
        TRIALS,
        0,
    ),
    Case("A gap at turn 0", "false positives", FALSE_POSITIVES, rate(finds_a_gap), TRIALS, 0),
    Case("Retention of a half", "coverage", COVERAGE, rate(covers_retention, kept=0.5), TRIALS, 0),
    Case(
        "Drift, a gap of 2 halved",
        "power",
        (0.8, 1),
        rate(finds_drift, kept=0.5, effect=2),
        TRIALS,
        0,
    ),
    Case("Drift, a gap of 1 lost", "power", (0.8, 1), rate(finds_drift, kept=0), TRIALS, 20),
]
