"""Declared tables. A row's class gives its columns, their types, meanings and formats.

The DataFrame, the workbook's notes, the report's grids and charts, and the manual's lists of
columns all come from that one declaration.
"""

import inspect
import warnings
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import MISSING, dataclass, field, fields, replace
from functools import cache, update_wrapper
from operator import attrgetter
from typing import (
    Any,
    Concatenate,
    Generic,
    NamedTuple,
    ParamSpec,
    TypeVar,
    dataclass_transform,
    get_args,
)

import pandas as pd

from inspect_persona._core.grouping import group_by
from inspect_persona._logs.conditions import Condition
from inspect_persona._logs.reading import AnalysisWarning, Logs, Study, read_study
from inspect_persona._results.formats import HUNDREDTHS, WHOLE, Format, spaced
from inspect_persona._stats.comparison import corrected
from inspect_persona._stats.estimates import NAN, Estimate

# The columns that an `Estimate` becomes. `{}` is its field's name, and each name's ending says
# which part of the estimate it holds.
INTERVAL = "{} {}_low {}_high"
CI = "{} ci_low ci_high"
TEST = f"{CI} p p_adjusted verdict"
PAIRED = f"{TEST} bound_low bound_high answered baseline_answered"

Getter = Callable[[Any], Any]


def _answered(side: int) -> Getter:
    return lambda estimate: estimate.missing.answered[side] if estimate.missing else NAN


# An ending comes before any shorter one that it ends with.
_PARTS: dict[str, tuple[Getter, str]] = {
    "bound_low": (lambda e: e.bounds[0].value, "The least that missing answers could make {}."),
    "bound_high": (lambda e: e.bounds[1].value, "The most that missing answers could make {}."),
    "baseline_answered": (_answered(1), "The share of its questions that the baseline answered."),
    "answered": (_answered(0), "The share of its questions that the row's own side answered."),
    "low": (attrgetter("low"), "The lower end of the 95% interval of {}."),
    "high": (attrgetter("high"), "The upper end of the 95% interval of {}."),
    "stderr": (attrgetter("stderr"), "The standard error of {}."),
    "p_adjusted": (attrgetter("p_adjusted"), "The p of {} after Holm's correction for its family."),
    "p": (
        attrgetter("p"),
        "The two-sided p of {}, with missing answers at their least favourable values. It is "
        "empty where no test is valid.",
    ),
    "verdict": (lambda e: e.verdict.value, "What the test of {} allows one to say."),
}
# A field of one of these names needs no declaration.
_COMMON = {
    "log": "The log that the row comes from. Several are joined by semicolons.",
    "model": "The model that was evaluated.",
    "task": "The Inspect task that was run.",
    "condition": "The persona or team, with the settings that tell it from its namesakes. Never "
    "pool rows of different conditions or models.",
    "persona": "The persona's name.",
    "team": "The team's name.",
    "baseline": "The side that is subtracted.",
    "trait": "The trait.",
    "session": "The name of the session, which is one pass through the items.",
    "context": "Whether items were asked alone (stateless), after the earlier ones (history) or "
    "all at once (battery).",
    "dataset": "The set of questions.",
    "question": "The question's id.",
    "run": "Which draw of questions this is.",
    "epoch": "Which repeat of the sample this is, from 1.",
    "epochs": "How many repeats the row pools.",
    "flags": "Signs that the answers are no personality, joined by commas.",
    "missing": "Why there is no answer. It is empty where there is one.",
    "note": "Why a figure is missing, or what limits it.",
    "attempts": "The calls made for this answer, format reminders included.",
    "input_tokens": "The tokens sent. It is empty where the provider gave no count.",
    "output_tokens": "The tokens that the model wrote.",
    "reasoning_tokens": "The tokens that the model spent on thinking.",
}


class Column(NamedTuple):
    """One field of a row, as `column` declared it."""

    meaning: str
    format: Format
    heading: str
    parts: str
    is_aside: bool
    is_hidden: bool


def column(
    meaning: str = "",
    format: Format | None = None,
    *,
    heading: str = "",
    parts: str = "",
    aside: bool = False,
    default: Any = MISSING,
) -> Any:
    """Declare a field of a row.

    Args:
        meaning: A sentence for the workbook and the manual.
        format: How the report shows it. By default a float has two decimals.
        heading: What the report calls it, where its name will not do.
        parts: The columns of an `Estimate`, which are `INTERVAL` by default.
        aside: Whether it is no result itself, as a chance level is. An `int` always is.
        default: Its value where none is given.
    """
    declared = {"meaning": meaning, "format": format, "heading": heading, "parts": parts}
    given = {name: value for name, value in (declared | {"is_aside": aside}).items() if value}
    return field(default=default, metadata=given)


def hidden(*, default: Any = MISSING) -> Any:
    """Declare a field that findings or other tables need, and that is no column."""
    return field(default=default, repr=False, metadata={"is_hidden": True})


@dataclass(eq=False)
class Shown(Condition):
    """A condition in a report, which knows how far its model's name can be shortened."""

    short_model: str = ""


@dataclass_transform(kw_only_default=True, field_specifiers=(column, hidden))
class _Declared:
    def __init_subclass__(cls) -> None:
        dataclass(kw_only=True)(cls)


_UNPLACED = Condition("", "", "", "", {})


class Row(_Declared):
    """A row of a table. A subclass is a dataclass, whose docstring says what one row is."""

    of: Condition = hidden(default=_UNPLACED)
    """It gives the columns that every table starts with."""
    log: str = hidden(default="")
    """The one log that holds the row, where its condition has several."""
    extra: Mapping[str, str] | None = hidden(default=None)
    """The columns of a user's file, which follow the declared ones."""

    @property
    def model_name(self) -> str:
        return model_name(self.of)

    @property
    def who(self) -> str:
        return who(self.of)

    def flat(self) -> dict[str, Any]:
        """Its own columns by name, as a log's metrics need them."""
        return {name: get(self) for name, (get, _) in _flat(type(self)).items()}


def model_name(condition: Condition) -> str:
    return condition.short_model if isinstance(condition, Shown) else condition.model


def who(condition: Condition) -> str:
    """The model and the condition, as a finding's subject."""
    name, _, settings = condition.label.partition(" ")
    if name == "all":
        return f"{model_name(condition)} {settings}".strip()
    return f"{model_name(condition)}, {in_words(condition.label)}"


def in_words(label: str) -> str:
    """A condition's label as a report writes it, where the control is always "no persona"."""
    name, _, settings = label.partition(" ")
    return f"no persona {settings}".strip() if name == "none" else label


R = TypeVar("R", bound=Row)
P = ParamSpec("P")
T = TypeVar("T")


def _per_class(function: Callable[[type], T]) -> Callable[[type], T]:
    # mypy takes a dataclass's own type to be as unhashable as its instances.
    return cache(function)


@_per_class
def columns_of(kind: type) -> dict[str, Column]:
    """The fields of a class of rows, by name."""
    found = {}
    for each in fields(kind):
        types = get_args(each.type) or (each.type,)
        style = each.metadata.get("format", WHOLE if int in types else HUNDREDTHS)
        heading = spaced(each.name).capitalize() + (" (%)" if style.unit == "%" else "")
        parts = INTERVAL if Estimate in types else ""
        plain = Column(_COMMON.get(each.name, ""), style, heading, parts, int in types, False)
        found[each.name] = declared = plain._replace(**each.metadata)
        if not (declared.meaning or declared.is_hidden):
            raise TypeError(f"{kind.__name__}.{each.name} needs a meaning; declare it by column().")
    return found


@_per_class
def _flat(kind: type) -> dict[str, tuple[Getter, str]]:
    """Each column of the DataFrame, with how to get it from a row and what it means."""
    found: dict[str, tuple[Getter, str]] = {}
    for name, declared in columns_of(kind).items():
        for part in (declared.parts or "{}").split() * (not declared.is_hidden):
            if part == "{}":
                found[name] = attrgetter(name + ".value" * bool(declared.parts)), declared.meaning
            else:
                get, meaning = next(_PARTS[end] for end in _PARTS if part.endswith(end))
                subject = name if "{}" in declared.parts.split() else f"this: {declared.meaning}"
                found[part.format(name)] = _chained(name, get), meaning.format(subject.rstrip("."))
    return found


def _chained(name: str, get: Getter) -> Getter:
    return lambda row: get(getattr(row, name))


def getter(source: str | Getter) -> Getter:
    """A function of a row, from itself or from a field's name such as `trait` or `of.model`."""
    return attrgetter(source) if isinstance(source, str) else source


def grouped(rows: Iterable[R], *keys: str) -> list[list[R]]:
    """The rows that share the values of some fields, in order of appearance."""
    return list(group_by(rows, attrgetter(*keys)).values())


def correct(family: Sequence[R], name: str) -> Sequence[R]:
    """Give the estimates in one field of a family of rows their `p_adjusted`."""
    for row, estimate in zip(family, corrected(getattr(r, name) for r in family), strict=True):
        setattr(row, name, estimate)
    return family


class EmptyComparisonWarning(AnalysisWarning):
    """A comparison found nothing to compare."""


TABLES: dict[str, "Table[Any, ...]"] = {}


class Table(Generic[R, P]):
    """Called on logs it gives a DataFrame, and `rows` gives the same as typed rows.

    Args:
        make: Makes the rows from a study. Its name and docstring become the table's.
        kind: The class of its rows.
        family: What the rows of one family of tests share. Their `p_adjusted` is then filled in.
        if_empty: Says why a study gave no rows, which is then a warning.
        variants: The arguments with which the report and the export take it, one call each.
    """

    def __init__(
        self,
        make: Callable[Concatenate[Study, P], Iterable[R]],
        kind: type[R],
        family: str | Callable[[R], Hashable] | None = None,
        if_empty: Callable[[Study], str] | None = None,
        variants: Sequence[Mapping[str, Any]] = ({},),
    ) -> None:
        update_wrapper(self, make)
        _, *arguments = inspect.signature(make).parameters.values()
        logs = inspect.Parameter("logs", inspect.Parameter.POSITIONAL_OR_KEYWORD)
        self.__signature__ = inspect.Signature([logs, *arguments], return_annotation=pd.DataFrame)
        self.__doc__ = make.__doc__ or kind.__doc__
        self.name, self.kind, self.variants = make.__name__.removesuffix("_df"), kind, variants
        self._make, self._family, self._if_empty = make, family, if_empty
        TABLES[self.name] = self

    def __call__(self, logs: Logs, *args: P.args, **kwargs: P.kwargs) -> pd.DataFrame:
        study = read_study(logs)
        rows = self.rows(study, *args, **kwargs)
        frame = self.frame(rows)
        frame.attrs["notes"] = list(map(str, study.notes))
        if not rows and self._if_empty and (reason := self._if_empty(study)):
            frame.attrs["notes"].append(reason)
            warnings.warn(reason, EmptyComparisonWarning, stacklevel=2)
        return frame

    def rows(self, study: Study, *args: P.args, **kwargs: P.kwargs) -> list[R]:
        rows = list(self._make(study, *args, **kwargs))
        if self._family:
            tested = [n for n, each in columns_of(self.kind).items() if "p_adjusted" in each.parts]
            for family in group_by(rows, getter(self._family)).values():
                for name in tested:
                    correct(family, name)
        return rows

    def of(self, condition: Condition, *args: P.args, **kwargs: P.kwargs) -> list[R]:
        """The rows of one condition alone."""
        return self.rows(Study([condition]), *args, **kwargs)

    def frame(self, rows: Sequence[R]) -> pd.DataFrame:
        logs = {
            each: ";".join(sorted({e.log for e in each.entries})) for each in {r.of for r in rows}
        }
        getters: dict[str, Getter] = {
            "log": lambda row: row.log or logs[row.of],
            "model": attrgetter("of.model"),
            "task": attrgetter("of.task"),
            "condition": attrgetter("of.label"),
            **{name: get for name, (get, _) in _flat(self.kind).items()},
        }
        columns = {name: list(map(get, rows)) for name, get in getters.items()}
        for name in dict.fromkeys(name for row in rows for name in row.extra or ()):
            own = f"file_{name}" if name in columns else name
            columns[own] = [(row.extra or {}).get(name) for row in rows]
        return pd.DataFrame(columns)

    @property
    def meanings(self) -> dict[str, str]:
        """What each column of the DataFrame means."""
        first = {name: _COMMON[name] for name in ("log", "model", "task", "condition")}
        return first | {name: meaning for name, (_, meaning) in _flat(self.kind).items()}


def _kind(make: Callable[..., Any]) -> Any:
    return get_args(make.__annotations__["return"])[0]


def table(
    *,
    family: str | Callable[[Any], Hashable] | None = None,
    if_empty: Callable[[Study], str] | None = None,
    variants: Sequence[Mapping[str, Any]] = ({},),
) -> Callable[[Callable[Concatenate[Study, P], Iterable[R]]], Table[R, P]]:
    """Declare a table from a function of a study, which gives each row its condition as `of`."""
    return lambda make: Table(make, _kind(make), family, if_empty, variants)


def table_of(
    wanted: str | Callable[[Condition], object],
    *,
    family: str | Callable[[Any], Hashable] | None = None,
) -> Callable[[Callable[[Condition], Iterable[R]]], Table[R, []]]:
    """Declare a table from a function of one condition, which runs once however often it is read.

    Args:
        wanted: The task whose conditions have rows, or a test of a condition.
        family: As for `Table`.
    """

    def declare(make: Callable[[Condition], Iterable[R]]) -> Table[R, []]:
        def placed(condition: Condition) -> list[R]:
            own = list(make(condition))
            for row in own:
                row.of = condition
            return own

        def rows(study: Study) -> Iterable[R]:
            for each in study.conditions:
                if each.kind == wanted if isinstance(wanted, str) else wanted(each):
                    # A correction depends on the other conditions, and must not enter the cache.
                    yield from (
                        map(replace, each.derived(placed)) if family else each.derived(placed)
                    )

        update_wrapper(rows, make)
        return Table(rows, _kind(make), family)

    return declare
