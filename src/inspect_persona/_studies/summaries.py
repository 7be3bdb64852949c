"""The main result of each paper's study, as a table in the terminal. The report has the rest."""

from collections.abc import Sequence
from typing import Any

import pandas as pd
from inspect_ai.log import EvalLog

from inspect_persona._core.console import print_table
from inspect_persona._render.formats import HUNDREDTHS, flag_names, marked
from inspect_persona.analysis import calibration_df, consistency_df, fidelity_df, teams_df

Row = dict[Any, Any]

_figure = HUNDREDTHS.phrase


def print_consistency(logs: Sequence[EvalLog]) -> None:
    """The agreement of each model's answers, by what was varied and by context."""
    for model, rows in _by_model(consistency_df(_locations(logs))):
        print(f"\n{model}, with 95% intervals")
        print("Agreement of its answers (Krippendorff's alpha: 1 is perfect, and 0 is chance)")
        print_table(
            ["Factor", "Context", "Agreement", "Flags"],
            (
                [r["factor"], r["context"], _figure(r, "krippendorff_alpha"), flag_names(r)]
                for r in rows
            ),
        )


def print_debates(calibration: EvalLog, debates: Sequence[EvalLog]) -> None:
    """Which of a model's personas passed their calibration, and how accurate each team was."""
    trials = calibration_df(calibration.location).to_dict("records")
    passed = {row["persona"]: row["passed"] for row in trials}
    print(f"\n{calibration.eval.model}, with 95% intervals")
    print_table(
        ["Persona", "Passed its calibration"],
        ([persona, "yes" if has_passed else "no"] for persona, has_passed in passed.items()),
    )
    rows: list[Row] = teams_df(_locations(debates)).to_dict("records")
    measures = {(row["condition"], row["measure"]): row for row in rows}
    shown = "accuracy", "na_rate"
    print()
    print_table(
        ["Team", "Accuracy", "Share of turns without an answer"],
        (
            [team, *(_figure(measures[team, name], "value") for name in shown)]
            for team in dict.fromkeys(row["condition"] for row in rows)
        ),
    )


def print_fidelity(logs: Sequence[EvalLog]) -> None:
    """How far each model's scores follow the traits that it was asked for."""
    titles = {
        "mean_high": "Score if asked to be high",
        "mean_low": "If asked to be low",
        "rank_correlation": "Correlation with the level asked for",
    }
    for model, rows in _by_model(fidelity_df(_locations(logs))):
        # A study of one sweep, or of some traits, has only some of the figures.
        names = [name for name in titles if any(pd.notna(row[name]) for row in rows)]
        print(f"\n{model}, with 95% intervals")
        print_table(
            ["Trait", *(titles[name] for name in names)],
            (
                [marked(row["trait"], row), *(_figure(row, name) for name in names)]
                for row in rows
                if not names or any(pd.notna(row[name]) for name in names)
            ),
        )


def _locations(logs: Sequence[EvalLog]) -> list[str]:
    return [log.location for log in logs]


def _by_model(table: pd.DataFrame) -> list[tuple[str, list[Row]]]:
    return [(str(model), rows.to_dict("records")) for model, rows in table.groupby("model")]
