"""The one list of features, which the tables, the report and the estimate read.

A feature is a folder. Its `task.py` has `TASKS`. Its tables and its sections of the report are
declared with `table` and `section`, in any of its files.
"""

from collections.abc import Callable, Iterable
from importlib import import_module
from pkgutil import iter_modules
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    from inspect_persona._results.findings import Builder
    from inspect_persona._results.tables import Table

T = TypeVar("T")

# In the order of the report's sections.
FEATURES = (
    "_voice",
    "_questionnaire",
    "_calibration",
    "_fidelity",
    "_behaviour",
    "_tuning",
    "_consistency",
    "_role_play",
    "_team_search",
    "_debate",
    "_coding",
    "_judging",
    "_drift",
    "_any_task",
)


def tasks() -> dict[str, Callable[..., Any]]:
    """Every task by name. Importing them registers them, their solvers and their scorers."""
    found = (import_module(f"inspect_persona.{feature}.task") for feature in FEATURES)
    return {task.__name__: task for module in found for task in module.TASKS}


def tables() -> "dict[str, Table[Any, ...]]":
    """Every declared table, by the name of its CSV file."""
    from inspect_persona._results.tables import TABLES

    return {each.name: each for each in _declared(TABLES.values())}


def sections() -> "list[Builder]":
    """The functions that each make a section of the report."""
    from inspect_persona._results.findings import SECTIONS

    return _declared(SECTIONS)


def _declared(growing: Iterable[T]) -> list[T]:
    """What the features add to a collection as they load, in their order whichever loaded first."""
    packages = [import_module(f"inspect_persona.{feature}") for feature in FEATURES]
    for package in packages:
        for module in iter_modules(package.__path__, f"{package.__name__}."):
            import_module(module.name)
    order = [package.__name__ for package in packages]

    def place(declared: T) -> tuple[int, bool, str]:
        feature, _, module = declared.__module__.rpartition(".")
        return order.index(feature), module not in ("results", "section"), module

    return sorted(growing, key=place)
