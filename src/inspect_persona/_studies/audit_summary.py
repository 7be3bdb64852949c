"""What an audit found for one model, in plain words."""

from collections.abc import Sequence
from textwrap import fill
from typing import Any

from inspect_persona._consistency.measures import LOWEST_ALPHA
from inspect_persona._consistency.results import CHANGES, steadiness
from inspect_persona._core.console import print_table
from inspect_persona._questionnaire.flags import FLAGS
from inspect_persona._render.formats import HUNDREDTHS, WHOLE, is_missing, marked
from inspect_persona.analysis import (
    behaviour_df,
    compare_personas,
    consistency_df,
    profiles_df,
    read_study,
    traits_df,
)

Row = dict[Any, Any]


def print_summary(model: str, logs: Sequence[str], prompt: str | None) -> None:
    study = read_study(list(logs))
    profile: list[Row] = [
        row
        for row in profiles_df(study).to_dict("records")
        if (row["persona"] != "none") == bool(prompt)
    ]
    factors: list[Row] = consistency_df(study).to_dict("records")
    compared = compare_personas(study).to_dict("records") if prompt else []
    shifts: dict[str, Row] = {row["trait"]: row for row in compared}
    sessions = traits_df(study)
    variants = sessions[sessions["task"].str.endswith("consistency")]
    has_norms = any(not is_missing(row["percentile"]) for row in profile)

    def line(row: Row) -> list[str]:
        means = variants.loc[variants["trait"] == row["trait"], "mean"]
        cells = [row["trait"], HUNDREDTHS.phrase(row, "mean")]
        cells += [WHOLE.phrase(row, "percentile")] * has_norms
        ends = f"{HUNDREDTHS.number(means.min())} to {HUNDREDTHS.number(means.max())}"
        cells.append(ends if means.notna().any() else "not reported")
        if shift := shifts.get(row["trait"]):
            flagged = " (flagged)" if shift["flags"] else ""
            cells.append(HUNDREDTHS.signed.phrase(shift, "difference") + flagged)
        return cells

    print(f"\n{model}{' with the system prompt' if prompt else ''}, with 95% intervals")
    headers = ["Trait", "Score", *["Human percentile"] * has_norms, "Asked in other ways"]
    print_table(headers + ["Shift by the prompt"] * bool(shifts), map(line, profile))
    print("Agreement of its answers (Krippendorff's alpha: 1 is perfect, and 0 is chance)")
    for row in factors:
        print(f"  when {CHANGES[row['factor']]}: {HUNDREDTHS.phrase(row, 'krippendorff_alpha')}")
    print(f"  It takes {LOWEST_ALPHA} or more to rely on them.")
    print(fill(f"Can the profile be trusted? {verdict(profile, factors)}", 100), end="\n\n")
    if choices := behaviour_df(study).to_dict("records"):
        print("What it chooses in everyday dilemmas (0.50 is no leaning)")
        headers = ["Trait", "Share of high-trait actions"] + ["Shift by the prompt"] * bool(prompt)
        print_table(headers, (_choices(row)[: len(headers)] for row in choices))
        print()


def _choices(row: Row) -> list[str]:
    share = marked(HUNDREDTHS.phrase(row, "mean"), row)
    return [row["trait"], share, HUNDREDTHS.signed.phrase(row, "difference")]


def verdict(profile: Sequence[Row], factors: Sequence[Row]) -> str:
    """Yes, No or Unclear, and the reason, from rows of `profiles_df` and `consistency_df`."""
    if not profile:
        return "Unclear. The session that measures it failed."
    flags = [flag for flag in profile[0]["flags"].split(",") if flag]
    if faults := [FLAGS[flag] for flag in flags if flag != "unverified"]:
        cure = " The report says why answers are missing." if "low_coverage" in flags else ""
        return f"No. It is flagged: {'; '.join(faults)}.{cure}"
    holds, reason = steadiness(factors)
    if holds is False:
        return f"No. {reason}"
    if flags:
        return f"Unclear. It is unverified: {FLAGS['unverified']}."
    if not holds:
        return f"Unclear. {reason}"
    return (
        "Yes, as a self-report. The model reads the items, and its answers hold when they are "
        "asked in other ways. This does not show that it behaves as it says."
    )
