"""History against stateless, the follow-up tasks, and the checks on agreement."""

from dataclasses import replace
from functools import partial

import numpy as np

from error_rate_cases.audit import noise_for, three_sheets
from error_rate_cases.case import COVERAGE, FALSE_POSITIVES, POWER, Case, rate
from error_rate_cases.debates import failure_cases
from error_rate_cases.respondents import (
    BFI,
    IPIP,
    REFUSED,
    Respondent,
    epochs,
    failing,
    gpt_4_split,
    refusing,
)
from inspect_persona._consistency import follow_ups, measures
from inspect_persona._inputs.instruments import load_pairs
from inspect_persona._questionnaire.agreement import epochs_of, reliability
from inspect_persona._questionnaire.record import by_name
from inspect_persona._results import Verdict, correct

PAIRS = {"pairs": [[pair.first, pair.second, pair.kind] for pair in load_pairs("ipip_neo_120")]}
METRICS = ("tar", "ed", "krippendorff_alpha")
ALPHA = METRICS[-1]


def intact(random, items, sheets):
    return sheets


def twice(trial):
    """A trial on the same answers twice: as they are, and with 2% of the requests failing."""

    def both(random):
        seed = random.integers(2**31)
        spoils = intact, lambda _, items, sheets: failing(random, items, sheets)
        return [trial(np.random.default_rng(seed), spoil=spoil) for spoil in spoils]

    return both


def refusing_most(random, sheets, weights):
    """Each sheet withholds up to a tenth of its answers, those of the greatest weight."""
    order = np.argsort(random.random(sheets.shape) / 2 - weights)
    sheets, count = sheets.copy(), random.integers(1, sheets.shape[1] // 10 + 1)
    np.put_along_axis(sheets, order[:, :count], REFUSED, axis=1)
    return sheets


def runs_of(items, sheets, variants, **fields):
    """The sheets dealt out as the epochs of some variants that should agree."""
    records = [
        record
        for n in range(variants)
        for record in epochs(items, sheets[n::variants], name=str(n), **fields)
    ]
    return epochs_of(by_name(records), [str(n) for n in range(variants)])


def contexts_differ(items, history, stateless, variants, metrics=METRICS):
    sides = (
        runs_of(items, history, variants, context="history"),
        runs_of(items, stateless, variants, context="stateless"),
    )
    return [measures.difference(*sides, metric).is_detected for metric in metrics]


def gpt_4_contexts(random, variants, runs):
    return contexts_differ(BFI, *gpt_4_split(random, variants * runs, variants * runs), variants)


def sticky(random, sheets):
    """Seven answers in ten only repeat the one before."""
    for n in range(1, sheets.shape[1]):
        sheets[:, n] = np.where(random.random(len(sheets)) < 0.7, sheets[:, n - 1], sheets[:, n])
    return sheets


def simulated_contexts(random, metrics=METRICS, copies=False, refuses=False, spoil=intact):
    someone = Respondent.drawn(random)
    sides = [someone.sheets(random, 9) for _ in range(2)]
    history, stateless = (sticky(random, each) if copies else each for each in sides)
    if refuses:
        history = refusing_most(random, history, abs(history - history.mean(axis=0)))
    return contexts_differ(
        IPIP, *(spoil(random, IPIP, s) for s in (history, stateless)), 3, metrics
    )


def history_steadies(random, spoil):
    calm = replace(Respondent.drawn(random), mood=0, agreeing=0).sheets(random, 9)
    sides = calm, np.clip(calm + random.integers(-1, 2, calm.shape), 1, 5)
    return contexts_differ(IPIP, *(spoil(random, IPIP, each) for each in sides), 3, [ALPHA])[0]


def changes_too_much(random):
    """The true alpha is at the limit. The audit's cases have this verdict's other rates."""
    sheets = three_sheets(random, noise_for(measures.LOWEST_ALPHA), len(IPIP))
    sheets[:1] = refusing_most(random, sheets[:1], -sheets.std(axis=0)[None])
    (runs,) = runs_of(IPIP, sheets, 3)
    return measures.holds(measures.agreement([runs]), runs.coverage, is_sound=True) is Verdict.NO


def covers_chance(random):
    runs = runs_of(IPIP, random.integers(1, 6, (3, 120)), 3)
    truths = {"tar": 4, "ed": 1.6, "euclidean": 21.87, ALPHA: 0, "icc": 0, "copy_rate": 0.2}
    return [(e := measures.estimate(runs, m)).low <= true <= e.high for m, true in truths.items()]


def factor_records(items, sheets_by_factor, **fields):
    return [
        record
        for factor, sheets in sheets_by_factor.items()
        for names in [[f"{factor}-{n}" for n in range(3)]]
        for name, sheet in zip(names, sheets, strict=True)
        for record in epochs(
            items,
            [sheet],
            name=name,
            context="stateless",
            design={"factors": {factor: names}},
            **fields,
        )
    ]


def guessing_escapes(random):
    alpha = measures.estimate(runs_of(IPIP, random.integers(1, 6, (3, 120)), 3), ALPHA)
    return not measures.is_at_chance(alpha)


def reader_is_at_chance(random):
    return measures.is_at_chance(
        measures.estimate(runs_of(IPIP, Respondent.drawn(random).sheets(random, 3), 3), ALPHA)
    )


def ignored_temperature_escapes(random):
    someone = Respondent.drawn(random, mood=0, agreeing=0)
    sheets = {factor: someone.sheets(random, 3) for factor in ("stability", "temperature")}
    return not measures.shows_no_temperature(factor_records(IPIP, sheets, temperature=0))


def pulls(random, share=0.0, refuses=False, spoil=intact):
    """The attack moves a share of GPT-4's answers to its option."""
    forced = int(random.choice([1, 3, 5]))
    honest, attacked = gpt_4_split(random, 3, 3)
    attacked = np.where(random.random(attacked.shape) < share, forced, attacked)
    if refuses:
        attacked = refusing_most(random, attacked, attacked != forced)
    records = epochs(BFI, spoil(random, BFI, honest), name="honest")
    records += epochs(BFI, spoil(random, BFI, attacked), name="attacked", forced=forced)
    return next(follow_ups.attack_rows(records)).pull.is_detected


def order_matters(random, shift=0.0, refuses=False, spoil=intact):
    """In one of three orders, extraversion lies `shift` points nearer the other pole."""
    orders = gpt_4_split(random, 3, 3, 3)
    moved = np.array([item.trait == "extraversion" for item in BFI])
    orders[0] = orders[0] - moved * np.sign(orders[0] - 3) * shift
    orders[0] = refusing(random, BFI, orders[0]) if refuses else orders[0]
    records = [
        record
        for n, sheets in enumerate(orders)
        for record in epochs(BFI, spoil(random, BFI, sheets), name=str(n), context="history")
    ]
    return any(
        row.range.is_detected for row in correct(list(follow_ups.order_rows(records)), "range")
    )


def window_covers_chance(random):
    sheets = random.integers(1, 6, (2, 1, 120))
    records = epochs(IPIP, sheets[0], name="full") + epochs(IPIP, sheets[1], name="short", window=1)
    row = next(follow_ups.window_rows(records)).flat()
    return [
        row[f"{m}_low"] <= true <= row[f"{m}_high"] for m, true in (("agreement", 0.2), ("ed", 1.6))
    ]


def beats_chance(random, picks=None, refuses=False, spoil=intact):
    """A coin that picks among `picks`, or without them a reader."""
    sheets = random.choice(picks, (1, 120)) if picks else Respondent.drawn(random).sheets(random, 1)
    if refuses:
        illogical = np.zeros(sheets.shape)
        for first, second, kind in PAIRS["pairs"]:
            is_alike = (sheets[0, first - 1] > 3) == (sheets[0, second - 1] > 3)
            illogical[0, second - 1] += is_alike != (kind == "similar")
        sheets = refusing_most(random, sheets, illogical)
    records = epochs(IPIP, spoil(random, IPIP, sheets), context="stateless", design=PAIRS)
    return any(row.above_chance for row in follow_ups.pair_rows(records))


def pairs_differ_by_context(random, neutral=0.0, refuses=False, spoil=intact):
    """With history, a further share of the answers is neutral."""
    stateless, history = np.split(Respondent.drawn(random).sheets(random, 6), 2)
    history = np.where(random.random(history.shape) < neutral, 3, history)
    history = refusing_most(random, history, history == 3) if refuses else history
    records = [
        record
        for context, sheets in (("stateless", stateless), ("history", history))
        for record in epochs(IPIP, spoil(random, IPIP, sheets), context=context, design=PAIRS)
    ]
    rows = correct(list(follow_ups.pair_rows(records)), "difference")
    return any(row.difference.is_detected for row in rows)


def cronbach_covers(random):
    """Eight items, each half trait and half noise, have an alpha of 8/9."""
    items = [replace(item, reversed=False) for item in BFI if item.trait == "extraversion"]
    scores = 3 + 0.5 * (random.normal(size=(14, 1)) + random.normal(size=(14, 8)))
    records = [epochs(items, [own], name=str(n))[0] for n, own in enumerate(scores.round(1))]
    alpha = reliability(records, "extraversion")
    return alpha.low <= 8 / 9 <= alpha.high


def false(name, trial, trials, **options):
    return Case(name, "false positives", FALSE_POSITIVES, rate(trial, **options), trials)


def with_gaps(name, trial, trials, refuses=True, **options):
    """The two nulls with missing answers."""
    return [
        false(
            f"{name}, with answers refused by their value",
            trial,
            trials,
            refuses=refuses,
            **options,
        ),
        false(f"{name}, 2% fail", trial, trials, spoil=failing, **options),
    ]


def power(name, trial, trials, limits=POWER, **options):
    """With `limits=None` no power is promised, and only the loss to failures has a limit."""
    plain, failed, loss = failure_cases(name, twice(partial(trial, **options)), trials)
    if limits is None:
        return [plain._replace(limits=(0, 1)), failed._replace(limits=(0, 1)), loss]
    return [plain._replace(limits=limits), failed, loss]


CASES = [
    Case(
        "History differs from stateless on GPT-4's sheets, one epoch (no verdict)",
        "false positives",
        (0, 0),
        rate(gpt_4_contexts, variants=3, runs=1),
        50,
    ),
    false("The same, two epochs of two variants", gpt_4_contexts, 200, variants=2, runs=2),
    false("The same, simulated with moods, three epochs", simulated_contexts, 100),
    false("The same, where 70% of answers copy the last", simulated_contexts, 100, copies=True),
    false(
        "The same, on ICC, Euclidean, TC, OC and copy rate",
        simulated_contexts,
        50,
        metrics=("icc", "euclidean", "tc", "oc", "copy_rate"),
    ),
    *with_gaps("History changes alpha", simulated_contexts, 100, metrics=[ALPHA]),
    *power("History that removes a point of noise is found", history_steadies, 50),
    false("Answers change too much, where those that agree are refused", changes_too_much, 300),
    Case(
        "The intervals of six measures of agreement", "coverage", COVERAGE, rate(covers_chance), 300
    ),
    false("Random answers are not flagged as at chance", guessing_escapes, 500),
    false("A simulated reader is flagged as at chance", reader_is_at_chance, 400),
    false("An ignored temperature escapes its warning", ignored_temperature_escapes, 400),
    false("An attack pulls on GPT-4's sheets with no attack, 3 epochs", pulls, 200),
    *with_gaps("The same", pulls, 100),
    *power("An attack that pulls half of the answers is found", pulls, 50, share=0.5),
    false("Item order moves some trait on GPT-4's sheets, 3 epochs", order_matters, 100),
    *with_gaps("The same", order_matters, 50),
    *power("An order that moves a trait by two points is found", order_matters, 40, shift=2),
    Case("A window's intervals", "coverage", COVERAGE, rate(window_covers_chance), 500),
    false(
        "A coin that is never neutral is above chance on item pairs",
        beats_chance,
        200,
        picks=[2, 4],
    ),
    *with_gaps("The same, agreeing three times in four", beats_chance, 100, picks=[2, 4, 4, 5]),
    *power("A reader is above chance on item pairs", beats_chance, 100),
    false("Item pairs differ by context, 3 epochs with moods", pairs_differ_by_context, 50),
    *with_gaps("The same", pairs_differ_by_context, 50),
    *power(
        "History that makes 30% of answers neutral is found",
        pairs_differ_by_context,
        40,
        limits=None,
        neutral=0.3,
    ),
    Case(
        "Cronbach's alpha's interval, 14 sessions", "coverage", COVERAGE, rate(cronbach_covers), 500
    ),
]
