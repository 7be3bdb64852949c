"""Whether a trait is shown in behaviour, whether a judge is usable, and the AUC's interval."""

import json
from functools import cache, partial

import numpy as np
from scipy.stats import norm

from error_rate_cases.case import COVERAGE, FALSE_POSITIVES, Case, data_file, rate, recorded
from error_rate_cases.respondents import BFI, gpt_4
from inspect_persona._behaviour.inputs import half_factorial
from inspect_persona._behaviour.judged import classified
from inspect_persona._behaviour.masking import masked
from inspect_persona._behaviour.measures import Sheet, Subject, sign_of
from inspect_persona._behaviour.results import behaviour_rows
from inspect_persona._inputs.instruments import BIG_FIVE
from inspect_persona._inputs.personas import NO_PERSONA, Persona
from inspect_persona._rating.check import Known, auc, bundled_texts, verdicts_on
from inspect_persona._stats.comparison import ROUNDING_VARIANCE

SIXTEEN = half_factorial()
# A quarter factorial, which leaves the regression two degrees of freedom.
EIGHT = [
    Persona.parse(profile)
    for profile in ["+++++", "++-+-", "+-+-+", "+----", "-++--", "-+--+", "--++-", "---++"]
]
ONE, TWO = SIXTEEN[:1], [SIXTEEN[0], Persona.parse("-----")]
TASKS = {"questionnaire": 24, "choices": 12, "writing": 8}
FAILURES = 0.02
OWN_TRAITS = ("empathetic", "humorous", "optimistic", "polite", "sycophantic")
_rows = partial(behaviour_rows, with_auc=False)


def _sheet(random, method, leaning):
    """Rounded answers from each task's leaning, in standard deviations of an answer's noise."""
    answers = 1 if method == "questionnaire" else 2
    noisy = leaning + random.normal(size=(answers, len(leaning)))
    scores = noisy > 0 if method == "choices" else np.clip(np.round(3 + 0.7 * noisy), 1, 5)
    bounds = (0, 1) if method == "choices" else (1, 5)
    return Sheet(scores.mean(axis=0, keepdims=True), ROUNDING_VARIANCE / answers, bounds)


def _played(random, personas, methods, effect=0.0, quirk=0.0):
    """Extraversion moves its own scores by `effect`, and leaks into the others by half of it.

    Every task has a leaning of its own, and every persona a `quirk` on each measure.
    """
    tasks = {(m, t): random.normal(0, 0.7, TASKS[m]) for m in methods for t in BIG_FIVE}
    subjects = [Subject(each.name, each.levels, {}) for each in [*personas, NO_PERSONA]]
    for subject in subjects:
        for (method, trait), leaning in tasks.items():
            shift = (
                effect
                * sign_of(subject.levels, "extraversion")
                * (1 if trait == "extraversion" else 0.5)
            )
            shifted = leaning + shift + random.normal(0, quirk)
            subject.sheets[method, trait] = _sheet(random, method, shifted)
    return subjects


def _changed(random, subjects, change):
    """The subjects, with `change(random, sheet, sign)` in place of each sheet."""
    return [
        each._replace(
            sheets={
                key: change(random, s, sign_of(each.levels, key[1]))
                for key, s in each.sheets.items()
            }
        )
        for each in subjects
    ]


def _as_it_is(random, sheet, sign):
    return sheet


def _declining(random, sheet, sign):
    """A persona declines half of the tasks on which it would have gone against its trait."""
    is_against = (sheet.scores - np.mean(sheet.bounds)) * sign < 0
    lost = is_against & (random.random(is_against.shape) < 0.5)
    return sheet._replace(scores=np.where(lost, np.nan, sheet.scores))


def _failing(random, sheet, sign):
    failed = random.random(sheet.scores.shape) < FAILURES
    return sheet._replace(scores=np.where(failed, np.nan, sheet.scores), failed=failed)


def _only_longer(random, sheet, sign):
    """High personas write half as much again as low ones, and the judge counts words."""
    words = np.round(100 * np.exp(random.normal(0.2 * sign, 0.2, sheet.scores.shape)))
    return sheet._replace(scores=np.clip(np.round(words / 15) / 2, 1, 5), words=words)


def _also_longer(random, sheet, sign):
    return sheet._replace(words=_only_longer(random, sheet, sign).words)


def anything_is_shown(random, personas, methods, quirk=0.0, change=_as_it_is):
    subjects = _changed(random, _played(random, personas, methods, 0, quirk), change)
    return any(row.shown for row in _rows(subjects))


def another_trait_is_shown(random):
    rows = _rows(_played(random, SIXTEEN, ["choices"], 1, 0.3))
    return any(row.shown for row in rows if row.trait != "extraversion")


def extraversion_is_shown(random, personas, method, effect, quirk=0.0, change=_as_it_is):
    subjects = _played(random, personas, [method], effect, quirk)
    return _rows(_changed(random, subjects, change))[0].shown


def lost_to_failures(random, personas, method, effect, quirk=0.0):
    whole = _played(random, personas, [method], effect, quirk)
    return _rows(whole)[0].shown - _rows(_changed(random, whole, _failing))[0].shown


def _reporting(persona, answers):
    """A persona with one of GPT-4's recorded answer sheets."""
    scores = np.where([item.reversed for item in BFI], 6 - answers, answers).reshape(1, -1) * 1.0
    sheets = {
        ("questionnaire", trait): Sheet(scores[:, kept], ROUNDING_VARIANCE, (1, 5))
        for trait in BIG_FIVE
        for kept in [[item.trait == trait for item in BFI]]
    }
    return Subject(persona.name, persona.levels, sheets)


def shown_in_unrelated_sheets(random):
    drawn = [random.choice(gpt_4()[name]) for name in random.choice(list(gpt_4()), 16)]
    return any(row.shown for row in _rows([*map(_reporting, SIXTEEN, drawn)]))


def shown_in_repeated_sheets(random):
    """`behaviour` asks every item alone, so each answer comes from a sheet drawn for that item."""
    answers = random.permuted(gpt_4()[random.choice(list(gpt_4()))], axis=0)
    subjects = map(_reporting, [SIXTEEN[0], NO_PERSONA], answers)
    return any(row.shown for row in _rows(list(subjects)))


def _on_bundled(random, skill=0.0, options=(1, 5)):
    """A judge's ratings of the bundled texts, where `skill` is how far it sets high from low."""

    labels = np.array([label for label, _ in _bundled()])
    noisy = 3 + skill * (labels - 0.5) + random.normal(size=(2, len(BIG_FIVE), len(labels)))
    return {
        trait: [
            Known(trait=trait, label=label, words=words, rating=rating)
            for (label, words), rating in zip(_bundled(trait), ratings, strict=True)
        ]
        for trait, ratings in zip(BIG_FIVE, np.clip(noisy.round(), *options).mean(0), strict=True)
    }


@cache
def _bundled(trait=BIG_FIVE[0]):
    return [(label, len(text.split())) for label, text in bundled_texts(trait)]


def _usable(texts, is_lost=lambda known: False, reason="failed"):
    gap = {"rating": None, "missing": reason}
    kept = {
        t: [k.model_copy(update=gap) if is_lost(k) else k for k in own] for t, own in texts.items()
    }
    return np.array([check == "usable" for check, _, _ in verdicts_on(kept).values()])


def random_judge_is_usable(random, options=(1, 5), failures=0.0):
    # A rating takes two requests.
    return _usable(
        _on_bundled(random, 0, options), lambda _: random.random(2).min() < failures
    ).any()


def declining_judge_is_usable(random):
    """It rates at random, and declines most of the texts that it would have got wrong."""

    def is_lost(known):
        return (known.rating - 3) * (known.label - 0.5) < 0 and random.random() < 0.7

    return _usable(_on_bundled(random), is_lost, "refusal").any()


def fair_judge_is_usable(random):
    return _usable(_on_bundled(random, 1.5))


def judge_is_lost_to_failures(random):
    texts = _on_bundled(random, 1.5)
    return _usable(texts) * 1 - _usable(texts, lambda _: random.random(2).min() < FAILURES)


@cache
def _replies(trait):
    """The label, the words and the recorded judge's rating of each reply."""
    rows = map(json.loads, data_file(f"own_traits/{trait}.jsonl").read_text().splitlines())
    return [
        (float(row["pole"] == "high"), words, rating)
        for row in rows
        for words, rating in zip(row["words"], row["ratings"], strict=True)
    ]


def _on_recorded(random, judge):
    return {
        trait: [
            Known(trait=trait, label=label, words=words, rating=judge(trait, words, rating))
            for n in random.choice(len(_replies(trait)), 120, replace=False)
            for label, words, rating in [_replies(trait)[n]]
        ]
        for trait in OWN_TRAITS
    }


def word_counter_is_usable(random):
    """It even knows on which traits the high replies are the shorter ones."""
    longer = ("empathetic", "polite")
    return _usable(
        _on_recorded(random, lambda t, words, _: words * (1 if t in longer else -1))
    ).any()


def recorded_judge_is_usable(random):
    return _usable(_on_recorded(random, lambda _, __, rating: round(1 + rating / 25)))


def auc_is_covered(random, truth):
    estimate = auc(random.normal(2**0.5 * norm.ppf(truth), size=8), random.normal(size=8))
    return estimate.low <= truth <= estimate.high


@cache
def _stories():
    """Two of GPT-4's stories for each of 16 personas."""
    names = [each.name for each in SIXTEEN]
    rows = [
        (Persona.parse(row["persona"]).name, row) for row in recorded("stories_gpt-4-0613.jsonl")
    ]
    kept = [(name, row) for name, row in rows if name in names and row["run"] <= 2]
    return [masked(row["text"]) for _, row in kept], [names.index(name) for name, _ in kept]


def words_auc_covers_chance(random):
    signs = random.permuted(np.tile([[1.0], [-1.0]], (8, 5)), axis=0)
    return [each.low <= 0.5 <= each.high for each in classified(*_stories(), signs)]


def _null(name, trial, trials=300, **options):
    return Case(
        name,
        "false positives",
        FALSE_POSITIVES,
        rate(trial, **options),
        trials,
    )


def _unmoved(name, personas, methods, **options):
    quirk = 0.3 * (len(personas) > 2)
    chosen = {"personas": personas, "methods": methods.split(), "quirk": quirk, **options}
    return _null(f"A trait is shown: {name}", anything_is_shown, 300, **chosen)


def _power(name, least, trial, trials=100, **options):
    return Case(
        name,
        "power",
        (least, 1),
        rate(trial, **options),
        trials,
    )


def _cost(name, trial, trials=100, **options):
    name = f"Power lost where 2% of requests fail: {name}"
    return Case(
        name,
        "power lost",
        (-1, 0.1),
        rate(trial, **options),
        trials,
    )


_GROUPS = {"personas": SIXTEEN, "method": "choices", "effect": 0.73, "quirk": 0.3}
_ALONE = {"personas": ONE, "method": "choices", "effect": 2.84}
CASES = [
    _unmoved("16 personas", SIXTEEN, "choices"),
    _unmoved("8 personas", EIGHT, "choices"),
    _unmoved("two personas against the control", TWO, "choices writing"),
    _null("A trait is shown: GPT-4's sheets dealt to 16 personas", shown_in_unrelated_sheets),
    _null("A trait is shown: GPT-4's repeated answers for one profile", shown_in_repeated_sheets),
    _null("Another trait is shown, where only extraversion acts and leaks", another_trait_is_shown),
    *(
        _unmoved(f"{who} {what}", personas, method, change=change)
        for who, personas in (("16 personas", SIXTEEN), ("one persona", ONE))
        for what, method, change in (
            ("declining half of the answers against it", "questionnaire", _declining),
            ("with 2% of requests failing", "questionnaire", _failing),
            ("only writing longer, for a judge that counts words", "writing", _only_longer),
        )
    ),
    _power("Choices that move from 28% to 72%, 16 personas", 0.8, extraversion_is_shown, **_GROUPS),
    _cost("those 16 personas", lost_to_failures, **_GROUPS),
    _power("Choices that move from 50% to 99%, one persona", 0.5, extraversion_is_shown, **_ALONE),
    _cost("that one persona", lost_to_failures, **_ALONE),
    _power(
        "Ratings a point apart, where high personas also write half as much again",
        0.8,
        extraversion_is_shown,
        **_GROUPS | {"method": "writing", "change": _also_longer},
    ),
    _null("A judge is usable: it rates at random", random_judge_is_usable),
    _null("A judge is usable: at random, with two options", random_judge_is_usable, options=(3, 4)),
    _null("A judge is usable: at random, and 2% fail", random_judge_is_usable, failures=FAILURES),
    _null("A judge is usable: it declines what it would get wrong", declining_judge_is_usable),
    _null("A judge is usable: it counts words, 120 recorded replies", word_counter_is_usable),
    _power("The recorded judge is usable, 120 recorded replies", 0.8, recorded_judge_is_usable),
    _power("A judge that sets the bundled pairs 1.5 points apart", 0.8, fair_judge_is_usable),
    _cost("that judge", judge_is_lost_to_failures),
    *(
        Case(
            f"An AUC of {truth}, 16 personas",
            "coverage",
            COVERAGE,
            trial,
            500,
        )
        for truth in (0.5, 0.8, 0.98)
        for trial in [rate(auc_is_covered, truth=truth)]
    ),
    Case(
        "words_auc on GPT-4's stories with random labels, 16 personas",
        "coverage",
        COVERAGE,
        rate(words_auc_covers_chance),
        20,
    ),
]
