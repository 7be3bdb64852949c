"""The one list of features, which the tables, the report and the estimate read.

A feature is a folder. Its `task.py` has `TASKS`. Its tables and its sections of the report are
declared with `table` and `section`, in any of its files.
"""

from collections.abc import Callable
from importlib import import_module
from pkgutil import iter_modules
from types import ModuleType
from typing import Any

# In the order of the report's sections.
FEATURES = (
    "_questionnaire",
    "_calibration",
    "_fidelity",
    "_behaviour",
    "_consistency",
    "_role_play",
    "_team_search",
    "_debate",
    "_coding",
    "_judging",
    "_drift",
    "_any_task",
)


def modules(feature: str) -> list[ModuleType]:
    package = import_module(f"inspect_persona.{feature}")
    names = (each.name for each in iter_modules(package.__path__, f"{package.__name__}."))
    return list(map(import_module, names))


def tasks() -> dict[str, Callable[..., Any]]:
    """Every task by name. Importing them registers them, their solvers and their scorers."""
    found = (import_module(f"inspect_persona.{feature}.task") for feature in FEATURES)
    return {task.__name__: task for module in found for task in module.TASKS}


def _in_order(declared: list[Any]) -> list[Any]:
    """By feature, and within one as they were declared, whichever was imported first."""
    places = {f"inspect_persona.{name}": place for place, name in enumerate(FEATURES)}
    return sorted(
        declared, key=lambda each: places.get(each.__module__.rpartition(".")[0], len(places))
    )


def _listed(name: str) -> list[Any]:
    return [each for f in FEATURES for m in modules(f) for each in getattr(m, name, ())]


def old_tables() -> dict[str, Any]:
    return {each.__name__.removesuffix("_df"): each for each in _listed("TABLES")}


def tables() -> dict[str, Any]:
    """Every declared table, by the name of its CSV file."""
    from inspect_persona._results.tables import TABLES

    old_tables()
    return {each.name: each for each in _in_order(list(TABLES.values()))}


def sections() -> list[Callable[..., Any]]:
    """The functions that each make a section of the report."""
    from inspect_persona._results.findings import SECTIONS

    return _in_order([*_listed("SECTIONS"), *SECTIONS])
