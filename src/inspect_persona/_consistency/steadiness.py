"""Whether a model's answers hold when the items are asked in other ways."""

from collections.abc import Sequence

from inspect_persona._questionnaire.record import MIN_COVERAGE
from inspect_persona._render.formats import listed
from inspect_persona._stats.estimates import Row

# By Krippendorff's convention, no conclusion is drawn from data with a lower alpha.
LOWEST_ALPHA = 0.667
CHANGES = {
    "stability": "the session is repeated",
    "temperature": "the temperature changes",
    "wording": "the options are reworded",
    "order": "the options are reordered",
    "instruction": "the instruction is reworded",
    "paraphrase": "the items are paraphrased",
}


def steadiness(factors: Sequence[Row]) -> tuple[bool | None, str]:
    """From rows of `consistency_df`: whether they hold (None if that is unclear), and why."""
    if failed := [row for row in factors if row["krippendorff_alpha_high"] < LOWEST_ALPHA]:
        return False, f"The answers change too much when {_changes(failed)}."
    if not factors or not all(row["coverage"] >= MIN_COVERAGE for row in factors):
        return None, "Too many answers are missing where the items were asked in other ways."
    if unsure := [row for row in factors if not row["krippendorff_alpha_low"] >= LOWEST_ALPHA]:
        return None, f"The agreement may be under {LOWEST_ALPHA} when {_changes(unsure)}."
    return True, f"The answers hold when {_changes(factors)}."


def _changes(rows: Sequence[Row]) -> str:
    return listed(dict.fromkeys(CHANGES[row["factor"]] for row in rows), word="and when")
