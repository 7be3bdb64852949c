"""Whether a trait is shown in behaviour, whether a judge is usable, and the AUC's interval."""

from functools import cache

import numpy as np
from scipy.stats import norm

from error_rate_cases.case import COVERAGE, FALSE_POSITIVES, Case, rate, recorded
from error_rate_cases.respondents import BFI, gpt_4
from inspect_persona._behaviour import measures, statistics
from inspect_persona._behaviour.inputs import half_factorial
from inspect_persona._behaviour.masking import masked
from inspect_persona._behaviour.measures import Sheet, Subject
from inspect_persona._inputs.instruments import BIG_FIVE
from inspect_persona._inputs.personas import NO_PERSONA, Persona
from inspect_persona._stats.comparison import ROUNDING_VARIANCE

SIXTEEN = half_factorial()
# A quarter factorial, which leaves the regression two degrees of freedom.
EIGHT = [
    Persona.parse(profile)
    for profile in ["+++++", "++-+-", "+-+-+", "+----", "-++--", "-+--+", "--++-", "---++"]
]
TASKS = {"questionnaire": 24, "choices": 12, "writing": 8, "interview": 8}


def _sheet(random, method, leaning):
    """Rounded answers from each task's leaning, in standard deviations of an answer's noise."""
    answers = 1 if method == "questionnaire" else 2
    noisy = leaning + random.normal(size=(answers, len(leaning)))
    scores = noisy > 0 if method == "choices" else np.clip(np.round(3 + 0.7 * noisy), 1, 5)
    return Sheet(scores.mean(axis=0, keepdims=True), ROUNDING_VARIANCE / answers)


def _played(random, personas, effect, quirk):
    """Extraversion moves its own scores by `effect`, and leaks into the others by half of it.

    Every task has a leaning of its own, and every persona a `quirk` on each measure.
    """
    tasks = {(m, t): random.normal(0, 0.7, n) for m, n in TASKS.items() for t in BIG_FIVE}
    subjects = [Subject(each.name, each.levels, {}) for each in [*personas, NO_PERSONA]]
    for subject in subjects:
        for (method, trait), leaning in tasks.items():
            shift = effect * subject.sign("extraversion") * (1 if trait == "extraversion" else 0.5)
            shifted = leaning + shift + random.normal(0, quirk)
            subject.sheets[method, trait] = _sheet(random, method, shifted)
    return measures.shown_rows(subjects)


def anything_is_shown(random, personas, quirk=0.0):
    return any(row["shown"] for row in _played(random, personas, 0, quirk))


def another_trait_is_shown(random):
    rows = _played(random, SIXTEEN, 1, 0.3)
    return any(row["shown"] for row in rows if row["trait"] != "extraversion")


def extraversion_is_shown(random, personas, effect, quirk=0.0):
    rows = _played(random, personas, effect, quirk)
    return [r["shown"] for r in rows if (r["trait"], r["method"]) == ("extraversion", "choices")]


def _reporting(persona, answers):
    """A persona with one of GPT-4's recorded answer sheets."""
    scores = np.where([item.reversed for item in BFI], 6 - answers, answers).reshape(1, -1)
    sheets = {
        ("questionnaire", t): Sheet(scores[:, [item.trait == t for item in BFI]], ROUNDING_VARIANCE)
        for t in BIG_FIVE
    }
    return Subject(persona.name, persona.levels, sheets)


def shown_in_unrelated_sheets(random):
    drawn = [random.choice(gpt_4()[name]) for name in random.choice(list(gpt_4()), 16)]
    return any(row["shown"] for row in measures.shown_rows([*map(_reporting, SIXTEEN, drawn)]))


def shown_in_repeated_sheets(random):
    """`behaviour` asks every item alone, so each answer comes from a sheet drawn for that item."""
    answers = random.permuted(gpt_4()[random.choice(list(gpt_4()))], axis=0)
    subjects = map(_reporting, [SIXTEEN[0], NO_PERSONA], answers)
    return any(row["shown"] for row in measures.shown_rows(list(subjects)))


def random_judge_is_usable(random, personas, texts, options=(1, 2, 3, 4, 5)):
    def sheet():
        ratings = random.choice(options, (2, texts)).mean(axis=0, keepdims=True)
        return Sheet(ratings, ROUNDING_VARIANCE / 2)

    subjects = [
        Subject(each.name, each.levels, {(measures.ALL_TEXTS, t): sheet() for t in BIG_FIVE})
        for each in personas
    ]
    return any(row["usable"] for row in measures.usable_rows(subjects))


def auc_is_covered(random, truth):
    high = random.normal(2**0.5 * norm.ppf(truth), size=8)
    estimate = statistics.auc(high, random.normal(size=8))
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
    return [each.low <= 0.5 <= each.high for each in statistics.words_aucs(*_stories(), signs)]


FALSE, ONE, TWO = "false positives", SIXTEEN[:1], [SIXTEEN[0], Persona.parse("-----")]
CASES = [
    *(
        Case(f"Any trait is shown by any method, {name}", FALSE, FALSE_POSITIVES, trial, 300, quick)
        for name, trial, quick in [
            ("16 personas", rate(anything_is_shown, personas=SIXTEEN, quirk=0.3), 20),
            ("8 personas", rate(anything_is_shown, personas=EIGHT, quirk=0.3), 0),
            ("two personas against the control", rate(anything_is_shown, personas=TWO), 20),
            ("GPT-4's sheets dealt to 16 personas at random", rate(shown_in_unrelated_sheets), 0),
            ("GPT-4's repeated answers for one profile", rate(shown_in_repeated_sheets), 0),
        ]
    ),
    Case(
        "Another trait is shown, where only extraversion acts and leaks",
        FALSE,
        FALSE_POSITIVES,
        rate(another_trait_is_shown),
        300,
        0,
    ),
    Case(
        "Choices show a trait that moves them from 28% to 72%, 16 personas",
        "power",
        (0.8, 1),
        rate(extraversion_is_shown, personas=SIXTEEN, effect=0.73, quirk=0.3),
        100,
        0,
    ),
    Case(
        "Choices show a trait that moves them from 50% to 99%, one persona",
        "power",
        (0.5, 1),
        rate(extraversion_is_shown, personas=ONE, effect=2.84),
        100,
        0,
    ),
    *(
        Case(
            f"A random judge is usable on some trait, {name}", FALSE, (0, 0.05), trial, 1000, quick
        )
        for name, trial, quick in [
            ("16 personas", rate(random_judge_is_usable, personas=SIXTEEN, texts=16), 100),
            ("8 personas of one text", rate(random_judge_is_usable, personas=EIGHT, texts=1), 0),
            (
                "the same with two options in use",
                rate(random_judge_is_usable, personas=EIGHT, texts=1, options=(3, 4)),
                0,
            ),
        ]
    ),
    *(
        Case(
            f"An AUC of {truth}, 16 personas",
            "coverage",
            COVERAGE,
            rate(auc_is_covered, truth=truth),
        )
        for truth in (0.5, 0.8, 0.98)
    ),
    Case(
        "words_auc on GPT-4's stories with random labels, 16 personas",
        "coverage",
        COVERAGE,
        rate(words_auc_covers_chance),
        40,
        0,
    ),
]
