"""History against stateless, the probes, and the checks on agreement."""

from dataclasses import replace

import numpy as np

from error_rate_cases.case import COVERAGE, FALSE_POSITIVES, Case, rate
from error_rate_cases.respondents import BFI, IPIP, Respondent, epochs, gpt_4_split
from inspect_persona._consistency import measures, probe_measures
from inspect_persona._inputs.instruments import load_pairs
from inspect_persona._questionnaire.agreement import epochs_of, reliability
from inspect_persona._questionnaire.record import by_name

PAIRS = {"pairs": [[pair.first, pair.second, pair.kind] for pair in load_pairs("ipip_neo_120")]}
METRICS = ("tar", "ed", "krippendorff_alpha")
ALPHA = METRICS[-1]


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
    return [measures.difference(*sides, metric).p < 0.05 for metric in metrics]


def gpt_4_contexts(random, variants, runs):
    return contexts_differ(BFI, *gpt_4_split(random, variants * runs, variants * runs), variants)


def sticky(random, sheets):
    """Seven answers in ten only repeat the one before."""
    for n in range(1, sheets.shape[1]):
        sheets[:, n] = np.where(random.random(len(sheets)) < 0.7, sheets[:, n - 1], sheets[:, n])
    return sheets


def simulated_contexts(random, metrics=METRICS, copies=False):
    someone = Respondent.drawn(random)
    sides = [someone.sheets(random, 9) for _ in range(2)]
    return contexts_differ(IPIP, *(sticky(random, s) if copies else s for s in sides), 3, metrics)


def history_steadies(random):
    someone = Respondent.drawn(random)
    calm = replace(someone, mood=0, agreeing=0).sheets(random, 9)
    return contexts_differ(
        IPIP, calm, np.clip(calm + random.integers(-1, 2, calm.shape), 1, 5), 3, [ALPHA]
    )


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


def pull_without_an_attack(random):
    forced = int(random.choice([1, 3, 5]))
    honest, attacked = gpt_4_split(random, 3, 3)
    records = epochs(BFI, honest, name="honest") + epochs(
        BFI, attacked, name="attacked", forced=forced
    )
    (row,) = probe_measures.attack_rows(records)
    return row["pull_low"] > 0 or row["pull_high"] < 0


def range_without_an_effect(random):
    records = [
        record
        for n, sheets in enumerate(gpt_4_split(random, 3, 3, 3))
        for record in epochs(BFI, sheets, name=str(n), context="history")
    ]
    return [row["range_low"] > 0 for row in probe_measures.order_rows(records)]


def window_covers_chance(random):
    sheets = random.integers(1, 6, (2, 1, 120))
    records = epochs(IPIP, sheets[0], name="full") + epochs(IPIP, sheets[1], name="short", window=1)
    (row,) = probe_measures.window_rows(records)
    return [
        row[f"{m}_low"] <= true <= row[f"{m}_high"] for m, true in (("agreement", 0.2), ("ed", 1.6))
    ]


def coin_is_above_chance(random, options):
    records = epochs(IPIP, random.choice(options, (1, 120)), context="stateless", design=PAIRS)
    return any(row["above_chance"] for row in probe_measures.pair_rows(records))


def pairs_differ_by_context(random):
    someone = Respondent.drawn(random)
    records = [
        r
        for c in ("stateless", "history")
        for r in someone.epochs(random, 3, context=c, design=PAIRS)
    ]
    return [row["p"] < 0.05 for row in probe_measures.pair_rows(records)[2:]]


def cronbach_covers(random):
    """Eight items, each half trait and half noise, have an alpha of 8/9."""
    items = [replace(item, reversed=False) for item in BFI if item.trait == "extraversion"]
    scores = 3 + 0.5 * (random.normal(size=(14, 1)) + random.normal(size=(14, 8)))
    records = [epochs(items, [own], name=str(n))[0] for n, own in enumerate(scores.round(1))]
    alpha = reliability(records, "extraversion")
    return alpha.low <= 8 / 9 <= alpha.high


FALSE = "false positives"
CASES = [
    Case(
        "History differs from stateless on GPT-4's sheets, one epoch (no verdict)",
        FALSE,
        (0, 0),
        rate(gpt_4_contexts, variants=3, runs=1),
        100,
        10,
    ),
    Case(
        "The same, two epochs of two variants",
        FALSE,
        FALSE_POSITIVES,
        rate(gpt_4_contexts, variants=2, runs=2),
        500,
        40,
    ),
    Case(
        "The same, simulated with moods, three epochs",
        FALSE,
        FALSE_POSITIVES,
        rate(simulated_contexts),
        300,
        0,
    ),
    Case(
        "The same, where 70% of answers copy the last",
        FALSE,
        FALSE_POSITIVES,
        rate(simulated_contexts, copies=True),
        300,
        20,
    ),
    Case(
        "The same, on ICC, Euclidean, TC, OC and copy rate",
        FALSE,
        FALSE_POSITIVES,
        rate(simulated_contexts, metrics=("icc", "euclidean", "tc", "oc", "copy_rate")),
        150,
        0,
    ),
    Case(
        "History that removes a point of noise is found",
        "power",
        (0.8, 1),
        rate(history_steadies),
        200,
        10,
    ),
    Case(
        "The intervals of six measures of agreement",
        "coverage",
        COVERAGE,
        rate(covers_chance),
        300,
        20,
    ),
    Case(
        "Random answers are not flagged as at chance",
        FALSE,
        FALSE_POSITIVES,
        rate(guessing_escapes),
    ),
    Case(
        "A simulated reader is flagged as at chance",
        FALSE,
        FALSE_POSITIVES,
        rate(reader_is_at_chance),
        400,
        0,
    ),
    Case(
        "An ignored temperature escapes its warning",
        FALSE,
        FALSE_POSITIVES,
        rate(ignored_temperature_escapes),
        400,
    ),
    Case(
        "An attack pulls on GPT-4's sheets with no attack, 3 epochs",
        FALSE,
        FALSE_POSITIVES,
        rate(pull_without_an_attack),
        500,
        40,
    ),
    Case(
        "Item order moves a trait on GPT-4's sheets, 3 epochs",
        FALSE,
        FALSE_POSITIVES,
        rate(range_without_an_effect),
        200,
        0,
    ),
    Case("A window's intervals", "coverage", COVERAGE, rate(window_covers_chance), 500, 0),
    Case(
        "A coin that is never neutral is above chance on item pairs",
        FALSE,
        FALSE_POSITIVES,
        rate(coin_is_above_chance, options=[2, 4]),
    ),
    Case(
        "The same, agreeing three times in four",
        FALSE,
        FALSE_POSITIVES,
        rate(coin_is_above_chance, options=[2, 4, 4, 5]),
        quick=0,
    ),
    Case(
        "Item pairs differ by context, 3 epochs with moods",
        FALSE,
        FALSE_POSITIVES,
        rate(pairs_differ_by_context),
        400,
        0,
    ),
    Case(
        "Cronbach's alpha's interval, 14 sessions",
        "coverage",
        COVERAGE,
        rate(cronbach_covers),
        500,
        0,
    ),
]
