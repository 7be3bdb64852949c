"""Tables of who followed whom. Those of coded turns are in `code_tables.py`."""

from collections.abc import Iterable, Iterator

import pandas as pd

from inspect_persona._coding import influence
from inspect_persona._coding.code_tables import CODE_COLUMNS, CODE_TABLES
from inspect_persona._coding.moves import changes
from inspect_persona._core.arguments import one_of
from inspect_persona._debate.outcomes import team_columns, with_texts
from inspect_persona._debate.tables import plainness
from inspect_persona._logs.conditions import Condition
from inspect_persona._logs.frames import frame
from inspect_persona._logs.reading import Logs, Study, read_study
from inspect_persona._render.parts import grouped
from inspect_persona._stats.estimates import Row
from inspect_persona._stats.significance import with_holm


def teams_of(study: Study) -> list[Condition]:
    return sorted(study.debates, key=lambda team: (team.model, plainness(team)))


def _with_holm_by_model(rows: Iterable[Row]) -> list[Row]:
    return [row for family in grouped(rows, "model") for row in with_holm(family)]


def influence_df(logs: Logs, by: str = "persona") -> pd.DataFrame:
    """One row for each team, `speaker` and `listener`: the `rate` at which the listener followed.

    `rate_right` and `rate_wrong` split it by whether the speaker was right. `baseline` is the rate
    in the same team's run with `topology=none`, if the logs hold one.

    Args:
        logs: The logs of any debates whose answers can be counted.
        by: Name the speakers and listeners by `persona`, or by `seat`.
    """
    suffix = "_seat" if one_of("by", by, ("persona", "seat")) == "seat" else ""
    study = read_study(logs)
    rows = (
        team_columns(team) | row | {"confounded_with": team.derived(influence.confounded_with)}
        for team in teams_of(study)
        for row in influence.pair_rows(
            team.derived(influence.chances_of),
            influence.unheard_chances(team, study.debates),
            suffix,
        )
    )
    return frame(study, rows, "speaker listener chances followed rate ci_low ci_high")


def compare_influence(logs: Logs) -> pd.DataFrame:
    """Each persona against the rest of its team: is it followed more, and does it follow more?

    There is a row for each `side`, among right speakers and among wrong ones. `p_adjusted` is
    Holm's, over all of a model's rows.
    """
    study = read_study(logs)
    rows = (
        team_columns(team) | row | {"confounded_with": team.derived(influence.confounded_with)}
        for team in teams_of(study)
        for row in influence.persona_rows(team.derived(influence.chances_of))
    )
    names = "persona side speaker_was chances rate difference ci_low ci_high p p_adjusted note"
    return frame(study, _with_holm_by_model(rows), names)


def changes_df(logs: Logs) -> pd.DataFrame:
    """One row for each change of mind: whom it `followed`, what was said, and if it `helped`."""
    logs = list(logs) if isinstance(logs, Iterator) else logs
    study = read_study(logs)
    rows = (
        team_columns(team, entry.log) | row
        for team in teams_of(study)
        for entry, record in zip(team.entries, with_texts(team, logs), strict=True)
        for row in changes(record)
    )
    names = "question question_text round agent persona before after followed helped harmed"
    return frame(study, rows, f"{names} said_before speakers_said said_after")


TABLES = (influence_df, compare_influence, changes_df, *CODE_TABLES)
COLUMNS = CODE_COLUMNS | {
    "speaker": "The persona whose answer was shown.",
    "listener": "The persona that was shown it, and held another.",
    "chances": "How often a listener saw an answer other than its own. Its speakers share one.",
    "influence.followed": "How many of those chances ended with the listener taking that answer.",
    "influence.rate": "The share of the chances that were followed.",
    "chances_right": "The chances in which the speaker was right.",
    "chances_wrong": "The chances in which the speaker was wrong.",
    "rate_right": "The share of the chances that were followed, where the speaker was right.",
    "rate_wrong": "The share of the chances that were followed, where the speaker was wrong.",
    "influence.baseline": "The same rate with topology=none, where the listener saw nothing.",
    "confounded_with": "What cannot be told apart from persona in this team: seat, model or both.",
    "compare_influence.side": "Whether the persona is compared as a speaker or as a listener.",
    "speaker_was": "Whether the speakers were right or wrong; unmarked without a right answer.",
    "compare_influence.rate": "The share of the persona's chances that were followed.",
    "compare_influence.difference": "Its rate less that of the other personas on like chances.",
    "question_text": "The words of the question.",
    "changes.before": "The agent's answer in the round before.",
    "changes.after": "The answer that it changed to.",
    "changes.followed": "The personas that it had just seen give the new answer, if any.",
    "followed_agents": "The numbers of those agents.",
    "helped": "Whether the change was from a wrong answer to a right one.",
    "harmed": "Whether the change was from a right answer to a wrong one.",
    "said_before": "The agent's reply in the round before.",
    "speakers_said": "The whole replies of the agents that it followed.",
    "said_after": "The reply in which it changed its answer.",
}
