"""What the report says beside a finding that rests on flagged sessions."""

from collections.abc import Iterable

from inspect_persona._questionnaire.flags import FLAGS, NO_EFFECT
from inspect_persona._render.data import Data
from inspect_persona._render.formats import count, listed
from inspect_persona._render.parts import grouped
from inspect_persona._stats.estimates import Row

_FACTOR_NAMES = {"order": "option order", "wording": "option wording"}


def flags_in(rows: Iterable[Row]) -> str:
    raised = {flag for row in rows for flag in row["flags"].split(",")}
    return ", ".join(flag for flag in (*FLAGS, NO_EFFECT) if flag in raised)


def caution_of(rows: Iterable[Row]) -> str:
    """What to say beside a finding from rows that carry their own flags."""
    return f"from flagged sessions: {flags}" if (flags := flags_in(rows)) else ""


def sessions_by_condition(data: Data) -> list[list[Row]]:
    """For each condition, one row for each of its sessions."""
    traits = grouped(data.rows("traits"), "model", "task", "condition", "session", "epoch")
    return grouped((rows[0] for rows in traits), "model", "task", "condition")


def condition_caution(data: Data, row: Row) -> str:
    """What to say beside a finding that rests on all the sessions of a row's condition."""
    own = data.rows("traits", **{key: row[key] for key in ("model", "task", "condition")})
    sessions = [rows[0] for rows in grouped(own, "session", "epoch")]
    flagged = [session for session in sessions if session["flags"]]
    share = f"{len(flagged)} of {count(len(sessions), 'session')}"
    return f"{share} flagged: {flags_in(flagged)}" if flagged else ""


def factor_in_words(factor: str) -> str:
    """Alone, "order" would read as the order of the items."""
    return _FACTOR_NAMES.get(factor, factor)


def factor_name(row: Row) -> str:
    return f"{factor_in_words(row['factor'])} ({row['context']})"


def unsteady_caution(factors: Iterable[Row]) -> str:
    """What to say beside the readings of a model, given its rows of `consistency_df`."""
    at_chance = dict.fromkeys(factor_name(row) for row in factors if row["at_chance"])
    return f"this model's agreement is at chance for {listed(at_chance, 4)}" if at_chance else ""
