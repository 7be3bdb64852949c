"""The tables of `behaviour` and `observe`."""

from collections.abc import Callable
from typing import Any

import pandas as pd

from inspect_persona._behaviour import measures, rows
from inspect_persona._behaviour.inputs import TEXT_METHODS
from inspect_persona._behaviour.run import BehaviourRecord, ObservationRecord
from inspect_persona._logs.conditions import Condition
from inspect_persona._logs.frames import frame
from inspect_persona._logs.reading import Logs, read_study
from inspect_persona._stats.estimates import Estimate, Row


def records_of(condition: Condition) -> list[Any]:
    """Its records of either task, with those of `observe` in the order of their file."""
    observed = condition.records(ObservationRecord.KEY)
    observed.sort(key=lambda record: (record.texts[0].number, record.epoch))
    return [*condition.records(BehaviourRecord.KEY), *observed]


def _table(logs: Logs, make: Callable[[Condition], list[Row]], columns: str) -> pd.DataFrame:
    study = read_study(logs)
    found = (each.columns() | row for each in study.conditions for row in make(each))
    table = frame(study, found, columns)
    records = (r for each in study.conditions for r in each.records(BehaviourRecord.KEY))
    table.attrs["notes"] += dict.fromkeys(record.left_out for record in records if record.left_out)
    return table


def _behaviour(condition: Condition) -> list[Row]:
    if not (records := condition.records(BehaviourRecord.KEY)):
        return []
    words = {method: rows.words(records, method) for method in TEXT_METHODS}
    return [
        row | own.get(row["trait"], Estimate()).columns("words_auc")
        for row in rows.behaviour_rows(records)
        for own in [words.get(row["method"], {}) if row["baseline"] == measures.LOW else {}]
    ]


def _checks(condition: Condition) -> list[Row]:
    return rows.judge_rows(records_of(condition))


def _judge(condition: Condition) -> list[Row]:
    checks = condition.derived(_checks)
    words = rows.words(records_of(condition) if checks else [])
    return [row | words[row["trait"]].columns("words_auc") for row in checks]


def _observations(condition: Condition) -> list[Row]:
    checks = condition.derived(_checks)
    return rows.observation_rows(records_of(condition), checks) if checks else []


def _correlations(condition: Condition) -> list[Row]:
    return measures.correlation_rows(rows.subjects(condition.records(BehaviourRecord.KEY)))


def behaviour_df(logs: Logs) -> pd.DataFrame:
    """One row for each trait and method of `behaviour`: its `auc`, and whether it is `shown`.

    With eight profiles or more, the high personas are compared with the low ones. With fewer, each
    `persona` has rows of its own, which compare it with the control.
    """
    return _table(logs, _behaviour, "trait method auc ci_low ci_high p p_adjusted shown note")


def observations_df(logs: Logs) -> pd.DataFrame:
    """One row for each text, epoch and trait: the judge's `rating`, and its `judge_check`."""
    return _table(logs, _observations, "text trait rating judge_check missing flags")


def judge_df(logs: Logs) -> pd.DataFrame:
    """One row for each trait: the judge's mean `rating`, and whether it is `usable`.

    `auc` is the judge's over the texts' personas, and `words_auc` that of a word classifier.
    """
    return _table(logs, _judge, "trait auc ci_low ci_high words_auc usable judge_check rating")


def convergence_df(logs: Logs) -> pd.DataFrame:
    """The correlation, over the personas of `behaviour`, of two measures.

    Those of the `kind` "same trait" should be higher than those of the "same method".
    """
    return _table(logs, _correlations, "kind trait method other_trait other_method correlation")


TABLES = (behaviour_df, observations_df, judge_df, convergence_df)

COLUMNS = {
    "method": "How the trait is measured: questionnaire, choices, writing or interview.",
    "auc": "The chance that a persona that is high on the trait scores above one that is low.",
    "behaviour.auc": "The chance that a high persona scores above a low one. Against the control, "
    "the share of tasks on which the persona lies to the side asked for (above, if it asks none).",
    "words_auc": "The same chance for a word classifier, on personas that it was not trained on.",
    "behaviour.persona": "The persona, or high for all that are high on the trait.",
    "behaviour.baseline": "What it is compared with: the low personas, or none for the control.",
    "behaviour.mean": "The persona's mean score. For choices, the share of high-trait actions.",
    "baseline_mean": "The mean score of the baseline.",
    "control_mean": "The mean score without a persona.",
    "shown": "Whether the direction is the one asked for, and p_adjusted is under 0.05.",
    "personas": "How many personas with a score the row rests on.",
    "judge": "The model that rated the texts.",
    "usable": "Whether the judge tells high personas from low ones, with p_adjusted under 0.05.",
    "judge_check": "Whether the judge is usable, unusable or unchecked on the trait.",
    "rating": "The judge's rating of the trait, on the points of its scale.",
    "judge.rating": "The judge's mean rating of the trait, on the points of its scale.",
    "texts": "How many texts there are.",
    "rated_texts": "How many of the texts have a rating on the trait.",
    "observations.text": "The text's row in its file, or the place of its prompt, from 1.",
    "observations.truncated": "Whether the token cap cut the text short as it was written.",
    "parts": "In how many parts the judge read the text.",
    "excerpt": "The start of the text, as the judge saw it.",
    "convergence.kind": "Whether the two measures have the same trait or the same method.",
    "other_trait": "The trait of the second measure.",
    "other_method": "The method of the second measure.",
    "correlation": "Pearson's correlation of the two measures over the personas.",
}
