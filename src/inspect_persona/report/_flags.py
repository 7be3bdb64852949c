"""Everything that limits how the findings can be read, and the checks that passed."""

from collections import Counter
from typing import Any

from inspect_persona._logs.conditions import Condition
from inspect_persona._questionnaire.flags import (
    DROPPED_TEMPERATURE,
    FLAGS,
    IGNORED_TEMPERATURE,
    flags_in,
    sessions_by_condition,
)
from inspect_persona._questionnaire.record import QUOTED, by_name
from inspect_persona._questionnaire.traits import ignores_temperature
from inspect_persona._render.data import OWN_TASKS, Data
from inspect_persona._render.formats import count, having, listed
from inspect_persona._render.parts import Answer, Flag, Question, Section, grouped, table
from inspect_persona._stats.estimates import Row

_HIGH_MISSING = 0.05


def flags(data: Data, results: list[Any]) -> Section:
    by_condition = sessions_by_condition(data)
    flagged = [
        {"who": own[0]["who"], "task": own[0]["task"].removeprefix(OWN_TASKS), "flag": flag}
        | {"sessions": sessions, "total": len(own)}
        for own in by_condition
        for flag in FLAGS
        if (sessions := [row for row in own if flag in row["flags"].split(",")])
    ]
    found = [_meaning(own, sum(map(len, by_condition))) for own in grouped(flagged, "flag")]
    found += [flag for each in data.study.conditions for flag in _of_condition(data, each)]
    found += [Flag(*flag) for section in results for flag in section.flags]
    found += [
        Flag(f.subject, c.text) for s in results for f in s.findings for c in f.cautions if c.text
    ]
    notes = [Flag("Logs", data.secrets.hidden_in(note)) for note in data.study.notes]
    sessions = [row for own in by_condition for row in own]
    checks = [
        *_passed(sessions),
        *(Flag(*check) for section in results for check in section.checks),
    ]
    if not notes:
        checks.append(Flag("Logs", "No sample failed, and none was left out."))
    return Section(
        "flags",
        "Flags and checks",
        "" if found or notes else "Nothing was flagged.",
        flags=_merged(found) + notes,
        checks=_merged(checks),
        question=Question.TRUST,
        answers=[_answer(data, own) for own in grouped(sessions, "model")],
        unit="model",
        exhibits=[
            *table(
                "flagged-sessions",
                "Flagged sessions",
                "The export's traits.csv has the flags of every session.",
                flagged,
                {
                    "Task": lambda row: row["task"],
                    "Flag": lambda row: row["flag"],
                    "Which": lambda row: listed({s["session"]: 0 for s in row["sessions"]}, 4),
                    "Sessions": lambda row: f"{len(row['sessions'])} of {row['total']}",
                },
                text_columns=3,
            )
        ],
    )


def _answer(data: Data, sessions: list[Row]) -> Answer:
    """Whether one model's sessions passed the checks that every session gets."""
    model = data.model_name(sessions[0]["model"])

    def of_its(number: int) -> str:
        whole = count(len(sessions), "questionnaire session")
        if number < len(sessions):
            return f"{number:,} of its {whole}"
        return f"each of its {whole}" if number > 1 else "its questionnaire session"

    if failed := [row for row in sessions if row["flags"] not in ("", "unverified")]:
        text = (
            f"{of_its(len(failed)).capitalize()} failed a check ({flags_in(failed)}). Do not read "
            "those scores as a personality."
        )
        return Answer(model, text, ["had a session that failed a check"])
    if unsure := len(sessions) - len(_read(sessions)):
        text = f"In {of_its(unsure)}, the checks cannot tell whether it read the items."
        return Answer(model, text, ["had a session that the checks cannot judge"])
    text = f"It read the items, and {of_its(len(sessions))} passed every check."
    return Answer(model, text, ["passed every check"])


def _read(sessions: list[Row]) -> list[Row]:
    """Those that passed the tests of coherence. One that could not take them has no flag either."""
    doubts = {"incoherent", "unverified"}
    return [row for row in having(sessions, "coherence") if not doubts & {*row["flags"].split(",")}]


def _passed(sessions: list[Row]) -> list[Flag]:
    answered = [row for row in sessions if "low_coverage" not in row["flags"]]
    varied = [row for row in answered if "one_answer" not in row["flags"]]
    checks = {
        "Items answered": (answered, "every trait has 80% or more of its items answered"),
        "Answers vary": (varied, "under 90% of the answers are the same option"),
        "Items read": (_read(answered), "the answers fit the items better than shuffled ones do"),
    }
    return [
        Flag(name, f"In {len(own):,} of {count(len(sessions), 'session')}, {meaning}.")
        for name, (own, meaning) in checks.items()
        if own
    ]


def _meaning(rows: list[Row], sessions: int) -> Flag:
    flag, raised = rows[0]["flag"], sum(len(row["sessions"]) for row in rows)
    total = count(sessions, "session")
    text = f"In {raised:,} of {total}, {FLAGS[flag]}."
    if flag in ("one_answer", "incoherent"):
        text += " Such scores may reflect the scoring key, and no personality."
    if flag == "unverified":
        text += " Careful people fail this test too; ipip_neo_120 would settle it."
    return Flag(flag, text)


def _of_condition(data: Data, condition: Condition) -> list[Flag]:
    task = condition.task.removeprefix(OWN_TASKS)
    subject = f"{data.who(condition.model, condition.label)} ({task})"
    answers = [a for session in condition.all_sessions for a in session.answers if a.asked]
    missing = Counter(answer.missing for answer in answers if answer.missing)
    texts = []
    if missing.total() > _HIGH_MISSING * len(answers):
        reasons = listed(f"{number:,} {reason}" for reason, number in missing.most_common())
        cure = " Raise --max-tokens for the truncated ones." if "truncated" in missing else ""
        texts.append(
            f"{missing.total():,} of {len(answers):,} answers are missing: {reasons}.{cure}"
        )
    if quoted := sorted({str(answer.item) for answer in answers if answer.missing == QUOTED}):
        texts.append(f"The prompt quotes item {listed(quoted)}, which is therefore left out.")
    if condition.temperature_dropped:
        elsewhere = "The provider dropped the temperature, so replies were sampled at its own."
        texts.append(DROPPED_TEMPERATURE if condition.kind == "consistency" else elsewhere)
    elif any(map(ignores_temperature, by_name(condition.sessions).values())):
        texts.append(IGNORED_TEMPERATURE)
    return [Flag(subject, text) for text in texts]


def _merged(found: list[Flag]) -> list[Flag]:
    """One flag for each text, naming all that it applies to."""
    subjects: dict[str, dict[str, None]] = {}
    for flag in found:
        subjects.setdefault(flag.text, {})[flag.subject] = None
    return [Flag("; ".join(own), text) for text, own in subjects.items()]
