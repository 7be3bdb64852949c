"""The cases of `error_rates.py`. Every module here that has `CASES` is part of its table."""

import pkgutil
from importlib import import_module


def module_names():
    return [module.name for module in pkgutil.iter_modules(__path__)]


def cases_of(module):
    return getattr(import_module(f"{__name__}.{module}"), "CASES", [])
