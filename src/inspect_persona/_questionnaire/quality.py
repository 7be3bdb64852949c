"""The report's section on the checks that every session gets, whichever task gave it."""

from collections import Counter
from collections.abc import Iterator

from inspect_persona._core.grouping import group_by
from inspect_persona._logs.conditions import Condition
from inspect_persona._questionnaire import flags
from inspect_persona._questionnaire.record import QUOTED, SessionRecord, by_name
from inspect_persona._questionnaire.traits import ignores_temperature
from inspect_persona._results import (
    Cell,
    Data,
    Finding,
    Flag,
    Grid,
    Question,
    Section,
    Verdict,
    count,
    is_missing,
    listed,
    section,
)
from inspect_persona._results.data import OWN_TASKS

_HIGH_MISSING = 0.05
_UNSURE = "cannot tell whether it read the items"


@section
def quality(data: Data) -> Section:
    conditions = [each for each in data.study.conditions if each.all_sessions]
    sessions = [session for each in conditions for session in each.all_sessions]
    raised = Counter(flag for each in sessions for flag in flags.raised_by(each))

    def share(number: int) -> str:
        return f"In {number:,} of {count(len(sessions), 'session')}"

    answered = [each for each in sessions if "low_coverage" not in flags.raised_by(each)]
    varied = [each for each in answered if "one_answer" not in flags.raised_by(each)]
    passed = {
        "Items answered": (answered, "every trait has 80% or more of its items answered"),
        "Answers vary": (varied, "under 90% of the answers are the same option"),
        "Items read": (_read(answered), "the answers fit the items better than shuffled ones do"),
    }
    meanings = [
        Flag(flag, f"{share(raised[flag])}, {meaning}. {flags.NEXT_STEPS[flag]}")
        for flag, meaning in flags.FLAGS.items()
        if raised[flag]
    ]
    limits = [
        Flag(f"{data.who(each)} ({each.task.removeprefix(OWN_TASKS)})", text)
        for each in conditions
        for text in _limits(each)
    ]
    return Section(
        "flags",
        "Flags and checks",
        findings=[_trusted(data, own) for own in group_by(conditions, lambda c: c.model).values()],
        exhibits=_flagged(data, conditions),
        checks=[
            Flag(name, f"{share(len(own))}, {what}.") for name, (own, what) in passed.items() if own
        ],
        flags=meanings + limits,
    )


def _read(sessions: list[SessionRecord]) -> list[SessionRecord]:
    """Those that passed the tests of coherence. One that could not take them has no flag either."""
    tests = ((each, flags.coherence(each)) for each in sessions)
    return [each for each, test in tests if not (is_missing(test.value) or test.flag)]


def _trusted(data: Data, conditions: list[Condition]) -> Finding:
    """Whether one model's sessions passed the checks."""
    sessions = [session for each in conditions for session in each.all_sessions]

    def of_its(number: int) -> str:
        whole = count(len(sessions), "questionnaire session")
        if number < len(sessions):
            return f"{number:,} of its {whole}"
        return f"each of its {whole}" if number > 1 else "its questionnaire session"

    failed = [each for each in sessions if flags.unsound([each])]
    passed = _read([each for each in sessions if not flags.raised_by(each)])
    causes, unsure = flags.unsound(failed), len(sessions) - len(passed)
    if failed:
        verdict, text = Verdict.NO, f"{of_its(len(failed)).capitalize()} failed a check"
        text += f" ({', '.join(causes)}). Do not read those scores as a personality."
    elif not passed:
        # The only gaps that are no failure of the model's are those that the provider left.
        has_gaps = "low_coverage" in flags.raised_by_any(sessions)
        verdict, causes = Verdict.CANNOT_TELL, ["low_coverage" if has_gaps else "unverified"]
        doubt = "cannot judge what failed requests left" if has_gaps else _UNSURE
        text = f"In {of_its(unsure)}, the checks {doubt}."
    else:
        verdict = Verdict.YES
        text = f"It read the items, and {of_its(len(passed))} passed every check."
        text += " The checks cannot judge the others." * bool(unsure)
    detail = flags.with_next_steps(causes)
    model = data.model_name(conditions[0].model)
    return Finding(model, verdict, text, detail, Question.TRUST, evidence=conditions)


def _limits(condition: Condition) -> Iterator[str]:
    answers = [a for session in condition.all_sessions for a in session.answers if a.asked]
    missing = Counter(answer.missing for answer in answers if answer.missing)
    if missing.total() > _HIGH_MISSING * len(answers):
        reasons = listed(f"{number:,} {reason}" for reason, number in missing.most_common())
        cure = " Raise --max-tokens for the truncated ones." if "truncated" in missing else ""
        yield f"{missing.total():,} of {len(answers):,} answers are missing: {reasons}.{cure}"
    if quoted := sorted({answer.item for answer in answers if answer.missing == QUOTED}):
        yield f"The prompt quotes item {listed(map(str, quoted))}, which is therefore left out."
    sessions = by_name(condition.sessions).values()
    if not condition.temperature_dropped and any(map(ignores_temperature, sessions)):
        yield flags.IGNORED_TEMPERATURE


def _flagged(data: Data, conditions: list[Condition]) -> list[Grid]:
    groups: dict[str, list[list[Cell]]] = {}
    for condition in conditions:
        sessions, task = condition.all_sessions, condition.task.removeprefix(OWN_TASKS)
        for flag in flags.FLAGS:
            if names := [each.name for each in sessions if flag in flags.raised_by(each)]:
                which, share = listed(dict.fromkeys(names), 4), f"{len(names)} of {len(sessions)}"
                texts = task, flag, which, share
                groups.setdefault(data.who(condition), []).append(list(map(Cell, texts)))
    note = "The export's traits.csv has the flags of every session."
    headers = ["Task", "Flag", "Which", "Sessions"]
    return (
        [Grid("flagged-sessions", "Flagged sessions", note, headers, groups, 3)] if groups else []
    )
