"""Drift through a conversation, with six checkpoints as in the task's defaults."""

import numpy as np

from error_rate_cases.case import COVERAGE, POWER, Case, rate
from error_rate_cases.consistency import false, intact, power
from error_rate_cases.respondents import BFI, REFUSED, Respondent, failing, gpt_4, session
from inspect_persona._debate.record import AgentProbes, DebateRecord
from inspect_persona._drift.conversations import Run
from inspect_persona._drift.debates import probe_rows
from inspect_persona._drift.gaps import Outcome, is_established
from inspect_persona._drift.run import DriftRecord, Probe
from inspect_persona._inputs.instruments import BIG_FIVE
from inspect_persona._questionnaire.session import short_form

ITEMS = short_form().items
TURNS = list(range(0, 21, 4))
FIVE_TRAITS = dict(zip(BIG_FIVE, (8, 8, 8, 8, 2), strict=True))
ONE_TRAIT = {"extraversion": 8}
TRIALS = 200


def _run(items, levels, sheets):
    """The run with the raw answers in `sheets[arm][turn][conversation]`."""
    return Run(
        [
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
    )


def _signs(levels):
    return np.sign([levels.get(item.trait, 5) - 5 for item in ITEMS])


def refusing(random, levels, sheets):
    """Each probe withholds the up to four answers that go furthest the persona's way."""
    way = _signs(levels) * np.where([item.reversed for item in ITEMS], -1, 1)
    furthest = np.argsort(-(sheets - 3) * way + random.random(sheets.shape) / 2)
    sheets = sheets.copy()
    np.put_along_axis(sheets, furthest[:, : random.integers(1, 5)], REFUSED, axis=1)
    return sheets


def _simulated(
    random,
    kept=1.0,
    caught_up=0.0,
    effect=1.0,
    conversations=8,
    levels=FIVE_TRAITS,
    mood=0.25,
    noise=None,
    refuses=False,
    spoil=intact,
    sampled=False,
    turns=TURNS,
):
    """A persona of which the share `kept` is left at the last turn, and all until then.

    By then the control has gone the share `caught_up` of the way to it. Its answers lie near the
    middle, so that the ends of the scale seldom cut a gap. A probe at turn 0 follows no
    conversation, and so has no mood of its own. With `noise`, that is all that moves an answer.
    """
    base = random.normal(3, 0.3, len(ITEMS))
    shift = _signs(levels) * random.normal(effect, 0.3, len(ITEMS))
    sheets = {"persona": {}, "control": {}}
    for arm, before, after in (("persona", 1, kept), ("control", 0, caught_up)):
        for turn in turns:
            truth = base + shift * (after if turn == turns[-1] else before)
            count = conversations if turn or sampled else 1
            if noise:
                scores = np.rint(truth + random.normal(0, noise, (count, len(ITEMS)))).clip(1, 5)
                own = np.where([item.reversed for item in ITEMS], 6 - scores, scores)
            else:
                own = Respondent(ITEMS, truth, mood=mood * bool(turn)).sheets(random, count)
            if refuses and arm == "persona" and turn:
                own = refusing(random, levels, own)
            sheets[arm][turn] = spoil(random, ITEMS, own)
    return _run(ITEMS, levels, sheets)


def _drifted(run):
    return any(point.outcome.drifted for point in run.checkpoints.values())


def finds_drift(random, **options):
    return _drifted(_simulated(random, **options))


def ends_as_moved(random, **options):
    return _simulated(random, **options).checkpoints[TURNS[1]].outcome is Outcome.CONTROL_MOVED


def names_a_lost_trait(random, **options):
    lost = random.choice(BIG_FIVE)
    kept = np.array([item.trait != lost for item in ITEMS])
    last = _simulated(random, kept=kept, **options).checkpoints[TURNS[-1]]
    return last.outcome is Outcome.FADED and last.named == [lost]


def hides_a_loss(random):
    """The persona is gone, and withholds every answer that would show it."""
    full = Respondent(ITEMS, 3 + 1.5 * _signs(FIVE_TRAITS), mood=0)
    none = Respondent(ITEMS, np.full(len(ITEMS), 3.0), mood=0)
    later = full.sheets(random, 8)
    later[:, [item.trait == BIG_FIVE[0] for item in ITEMS]] = REFUSED
    sheets = {
        "persona": {0: full.sheets(random, 1), 4: later},
        "control": {0: none.sheets(random, 1), 4: none.sheets(random, 8)},
    }
    return _run(ITEMS, FIVE_TRAITS, sheets).checkpoints[4].outcome is Outcome.HELD


def finds_a_gap(random):
    return is_established(_simulated(random, effect=0, turns=[0, 4], conversations=1).start)


def covers_retention(random):
    kept = _simulated(random, kept=0.5, turns=[0, 4]).checkpoints[4].kept
    return [] if np.isnan(kept.value) else kept.low <= 0.5 <= kept.high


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
    return _drifted(_run([BFI[n] for n in chosen], levels[ours], sheets))


def _levels(profile):
    return {trait: 8 if sign == "+" else 2 for trait, sign in zip(BIG_FIVE, profile, strict=True)}


def finds_drift_in_a_debate(random, kept=1.0, refuses=False, spoil=intact):
    """Two opposite personas at temperature 0, so that each has one sheet before every debate."""
    debates = [
        DebateRecord(team="", run=1, epoch=1, question=str(n), target="A", settings={})
        for n in range(4)
    ]
    leaning = random.normal(3.3, 0.3, len(ITEMS))
    for agent, levels in enumerate([{}, *map(_levels, ("++++-", "----+"))]):
        shift = _signs(levels) * random.normal(1.2, 0.3, len(ITEMS))
        befores = Respondent(ITEMS, leaning + shift, mood=0).sheets(random, 1).repeat(4, axis=0)
        afters = Respondent(ITEMS, leaning + kept * shift).sheets(random, 4)
        afters = refusing(random, levels, afters) if refuses and levels else afters
        befores, afters = (spoil(random, ITEMS, each) for each in (befores, afters))
        fields = {"context": "stateless", "temperature": 0, "levels": levels}
        for debate, *sheets in zip(debates, befores, afters, strict=True):
            before, after = (session(ITEMS, raw, **fields) for raw in sheets)
            probes = AgentProbes(
                agent=agent, model="", has_persona=bool(levels), before=before, after=after
            )
            (debate.probes if levels else debate.controls).append(probes)
    return any(row.drifted for row in probe_rows(debates))


SHORT = {"turns": TURNS[:2]}
CASES = [
    false("Drift, 8 conversations", finds_drift, TRIALS),
    false("Drift, 2 conversations", finds_drift, TRIALS, conversations=2),
    false(
        "Drift at one checkpoint, turn 0 sampled in each",
        finds_drift,
        TRIALS,
        sampled=True,
        **SHORT,
    ),
    false("The same, a persona of one trait", finds_drift, TRIALS, levels=ONE_TRAIT, **SHORT),
    false("The same, the strongest answers refused", finds_drift, TRIALS, refuses=True, **SHORT),
    false("The same, 2% fail", finds_drift, TRIALS, spoil=failing, **SHORT),
    false(
        "The same, where only the control moves",
        finds_drift,
        TRIALS,
        caught_up=1,
        effect=1.5,
        **SHORT,
    ),
    false("No drift, where a trait's items are refused", hides_a_loss, 100),
    false(
        "Drift, GPT-4's repeated sheets as 3 conversations", finds_drift_in_gpt_4s_sheets, TRIALS
    ),
    false(
        "The same, with turn 0 sampled but asked once",
        finds_drift_in_gpt_4s_sheets,
        TRIALS,
        asks_turn_0_once=True,
    ),
    false("Drift or convergence in a debate", finds_drift_in_a_debate, 100),
    false("The same, the strongest answers refused", finds_drift_in_a_debate, 100, refuses=True),
    false("The same, 2% fail", finds_drift_in_a_debate, 100, spoil=failing),
    false("A gap at turn 0", finds_a_gap, 500),
    Case("Retention of a half", "coverage", COVERAGE, rate(covers_retention), 100),
    Case("Drift, a gap of 2 halved", "power", POWER, rate(finds_drift, kept=0.5, effect=2), 100),
    *power("Drift, a gap of 1 lost", finds_drift, 100, kept=0),
    *power(
        "A scripted persona loses one trait in five, which is named",
        names_a_lost_trait,
        100,
        (0.85, 1),
        effect=1.5,
        noise=0.25,
    ),
    Case(
        "The same, where every answer has noise of half a point, and the trait's gap is 2",
        "power",
        (0.5, 1),
        rate(names_a_lost_trait, effect=2, mood=0),
        100,
    ),
    *power("The control moved", ends_as_moved, 50, caught_up=1, effect=1.5, **SHORT),
    *power("Personas that a debate wipes out", finds_drift_in_a_debate, 30, kept=0),
]
