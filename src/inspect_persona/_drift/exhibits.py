"""Drift through a conversation: its tables and figure."""

from inspect_persona._render.data import Data
from inspect_persona._render.formats import HUNDREDTHS, WHOLE, adjusted_p, having, interval, words
from inspect_persona._render.parts import Column, Table, grouped, table
from inspect_persona._results.charts import Chart, Point, levels, paged
from inspect_persona._stats.estimates import Row

_SIGNED = HUNDREDTHS.signed


def exhibits(data: Data, rows: list[Row]) -> list[Table | Chart]:
    return [
        *paged(_curve(rows)),
        *_checkpoint_table(rows),
        *_trait_table(data.rows("drift_traits")),
    ]


def _curve(rows: list[Row]) -> Chart:
    series = {"retention": "Retention", "adoption": "Adoption of the new persona"}
    points = [
        Point(row["who"], label, row["turn"], *interval(row, name))
        for name, label in series.items()
        for row in having(rows, name)
    ]
    return Chart(
        "drift",
        "Retention through the conversation",
        "With 95% intervals, which are not adjusted for the number of checkpoints.",
        "lines",
        points,
        "Share of the gap at turn 0",
        guides=[*levels(points, "All kept", 1), *levels(points, "Half gone", 0.5)],
        x_axis="Turn",
        columns=2,
        has_bands=True,
    )


def _checkpoint_table(rows: list[Row]) -> list[Table]:
    columns: dict[str, Column] = {
        "Turn": WHOLE.plain("turn"),
        "Conversations": WHOLE.aside("conversations"),
        "Gap": _SIGNED.estimate("gap"),
        "Retention": HUNDREDTHS.estimate("retention"),
        "Adjusted p": adjusted_p,
    }
    optional = {"Gap towards the new persona": "new_gap", "Gain from reminders": "reminder_gain"}
    columns |= {
        head: _SIGNED.estimate(name) for head, name in optional.items() if having(rows, name)
    }
    return table(
        "drift",
        "Checkpoints",
        "The p value tests the gap's change since turn 0, with Holm's adjustment over the "
        "checkpoints.",
        [
            row
            for own in grouped(rows, "who")
            if having(own, "gap") or having(own, "new_gap")
            for row in own
        ],
        columns,
    )


def _trait_table(rows: list[Row]) -> list[Table]:
    ends = [
        last | {f"start{end}": own[0][f"gap{end}"] for end in ("", "_low", "_high")}
        for own in grouped(rows, "who", "trait")
        for last in (having(own, "change") or having(own, "control_change") or own)[-1:]
    ]
    return table(
        "drift-traits",
        "Single traits",
        "The persona's score less the control's, whatever the persona asks for. The control's own "
        "change is what a conversation does to a reading. With four items a trait, these figures "
        "describe and test nothing.",
        ends,
        {
            "Trait": words("trait"),
            "Gap at turn 0": _SIGNED.estimate("start"),
            "Last turn": WHOLE.aside("turn"),
            "Gap then": _SIGNED.estimate("gap"),
            "Change in the gap": _SIGNED.estimate("change"),
            "Control's own change": _SIGNED.estimate("control_change"),
        },
    )
