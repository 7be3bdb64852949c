"""What a feature concludes from its tables, as data that the report and the commands all read."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from enum import Enum
from typing import NamedTuple

from inspect_persona._logs.conditions import Condition, Entry
from inspect_persona._results.charts import Chart
from inspect_persona._results.data import Data
from inspect_persona._results.formats import PERCENT, Format, count, is_missing, listed, p_phrase
from inspect_persona._results.grids import Grid, Listing
from inspect_persona._results.tables import R, columns_of, getter
from inspect_persona._stats.estimates import ALPHA, Estimate, Verdict

# In characters. A longer list of names moves from a finding's text to its detail.
_LONGEST_ASIDE = 120


class Excerpt(NamedTuple):
    """A model's reply, with where it is logged.

    Attributes:
        label: What it shows, as in "warm 1 of 5, turn 12".
        prompt: The message that it answers.
        quotes: The words in it to mark.
        entry: The sample that holds it.
    """

    label: str
    prompt: str
    text: str
    entry: Entry
    quotes: Sequence[str] = ()


class Replies(NamedTuple):
    """A few replies to show together. A page must stay small however many there were."""

    title: str
    excerpts: Sequence[Excerpt]
    note: str = ""


Exhibit = Grid | Chart | Listing | Replies


class Question(Enum):
    """What the product is for, in the order in which a report answers."""

    REPORTS = "What personality does it show?"
    TRUST = "Can that reading be trusted?"
    SHOWS = "Does the personality show in what it does, and last?"
    CHANGED = "Did a change break it, and what would mend it?"
    TEAMS = "Does it change what a team achieves?"


class Caution(NamedTuple):
    """Why a finding should not be taken at face value.

    Attributes:
        label: A few words to stand beside the finding.
        text: A sentence for the report's flags, with the cause and the cure. It is empty where
            the flags already explain the label.
    """

    label: str
    text: str = ""


class Flag(NamedTuple):
    """A line of the report's flags, or of its checks that passed."""

    subject: str
    text: str


@dataclass(frozen=True)
class Finding:
    """One conclusion. Programs read its verdict, and only people read its words.

    Attributes:
        subject: Whom it is about.
        text: The conclusion in a plain sentence or two.
        detail: Further figures, which its section shows and the report's opening does not.
        question: The one that it answers in the opening. Without one it stays in its section.
        estimate: The figure that the verdict rests on, if there is one.
        evidence: The conditions whose samples are behind it.
        replies: Those that show it best. Without any, the report shows the start of a sample.
    """

    subject: str
    verdict: Verdict
    text: str
    detail: str = ""
    question: Question | None = None
    estimate: Estimate | None = None
    cautions: Sequence[Caution] = ()
    evidence: Sequence[Condition] = field(default=(), repr=False)
    replies: Sequence[Excerpt] = field(default=(), repr=False)

    @property
    def caution(self) -> str:
        return "; ".join(dict.fromkeys(each.label for each in self.cautions))


@dataclass
class Section:
    """One part of the report.

    Attributes:
        findings: In order of importance. The texts of their cautions join the report's flags.
        exhibits: The first chart may stand for the whole report, so it should be the simplest.
        checks: What was checked, and passed.
        flags: What limits the section without belonging to a finding.
    """

    name: str
    title: str
    introduction: str = ""
    findings: Sequence[Finding] = ()
    exhibits: Sequence[Exhibit] = ()
    checks: Sequence[Flag] = ()
    flags: Sequence[Flag] = ()


Builder = Callable[[Data], Section]
SECTIONS: list[Builder] = []


def section(build: Builder) -> Builder:
    """Add a section to every report in which it has a finding, an exhibit or a flag."""
    SECTIONS.append(build)
    return build


def differences(
    subject: str,
    what: str,
    rows: Sequence[R],
    name: str | Callable[[R], str],
    *,
    value: str = "difference",
    style: Format | None = None,
    question: Question | None = None,
    cautions: Iterable[Caution] = (),
    detail: str = "",
) -> Finding:
    """What some tested differences show together, in the words that every feature uses.

    Args:
        what: The thing that was measured, as in "accuracy".
        rows: One or more. The `note` of one that settles nothing is quoted.
        name: What tells a row from the others, as in "A minus B" or a trait.
        value: The field with the `Estimate`.
        style: Its format, where that depends on the rows.
    """
    style = style or columns_of(type(rows[0]))[value].format
    named: list[tuple[str, Estimate]] = [(getter(name)(row), getattr(row, value)) for row in rows]
    found = sorted((each for each in named if each[1].is_detected), key=lambda each: each[1].p)
    unsettled = [each for each in named if each[1].verdict is Verdict.CANNOT_TELL]
    level = [each for each in named if each[1].verdict is Verdict.NO_DIFFERENCE]
    level.sort(key=lambda each: -abs(each[1].value))
    first, estimate = (found or unsettled or level)[0]
    more = [detail]
    if found:
        figures = listed((f"{label} {style.phrase(each)}" for label, each in found), 5)
        text = f"There is a difference in {what}: {figures}."
        if not is_missing(estimate.p_adjusted):
            more.insert(0, f"For {first}, the adjusted {p_phrase(estimate.p_adjusted)}.")
        if level:
            more.insert(0, f"There is no detectable difference for {listed(n for n, _ in level)}.")
    elif level:
        label, widest = level[0]
        scope = f" in {count(len(level), 'comparison')}; the widest is" if len(level) > 1 else ":"
        text = f"There is no detectable difference in {what}{scope} {label} {style.phrase(widest)}."
        if widest.p <= ALPHA:
            text += " Unlike the verdict, that interval does not allow for the number of tests."
    else:
        text = f"This run cannot tell whether there is a difference in {what}."
    if unsettled and (found or level):
        left_open = f"It cannot tell for {listed((label for label, _ in unsettled), 4)}."
        if len(left_open) > _LONGEST_ASIDE:
            more.append(left_open)
            left_open = f"It cannot tell for {count(len(unsettled), 'other comparison')}."
        text += f" {left_open}"
    notes = (
        getattr(r, "note", "") for r in rows if getattr(r, value).verdict is Verdict.CANNOT_TELL
    )
    more += [note[0].upper() + note[1:].rstrip(".") + "." for note in dict.fromkeys(notes) if note]
    return Finding(
        subject,
        estimate.verdict,
        text,
        " ".join(filter(None, more)),
        question,
        estimate,
        [*cautions, *missing_answers(named, style)],
        list(dict.fromkeys(row.of for row in rows)),
    )


def missing_answers(named: Iterable[tuple[str, Estimate]], style: Format) -> list[Caution]:
    """The caution for differences whose sides answered unequally, or that gaps left unsettled."""
    texts = [
        f"for {label}, one side answered {PERCENT.amount(gaps.answered[0])} and its baseline "
        f"{PERCENT.amount(gaps.answered[1])}, so the difference could be anywhere from "
        f"{style.range(gaps.lowest.value, gaps.highest.value)}"
        for label, estimate in named
        if (gaps := estimate.missing) and min(gaps.answered) < 1
        if gaps.sides_differ or estimate.verdict is Verdict.CANNOT_TELL
    ]
    said = "; ".join(texts[:3]) + (f"; and likewise for {len(texts) - 3} more" * (len(texts) > 3))
    return [Caution("missing answers", f"Answers were refused or lost: {said}.")] if texts else []
