"""Measure the false positives, coverage and power of the product's verdicts.

python benchmarks/error_rates.py                  # All cases. It rewrites the manual's figures.
python benchmarks/error_rates.py questionnaires   # One module of error_rate_cases/.
"""

import re
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import click
import numpy as np
import pandas as pd
from error_rate_cases import cases_of, module_names
from error_rate_cases.case import MissingDataError

PAGE = Path(__file__).parents[1] / "docs" / "error-rates.md"
COLUMNS = {"false positives": "False verdicts", "power lost": "Power lost", "coverage": "Coverage"}


def measured(module):
    rows = []
    for case in cases_of(module):
        started, (low, high) = time.process_time(), case.limits
        try:
            rate = float(case.measure(np.random.default_rng(0), case.trials))
        except MissingDataError as error:
            print(f"{module}: {case.name}: skipped, since {error}", flush=True)
            continue
        row = {"module": module, "case": case.name, "kind": case.kind, "trials": case.trials}
        rows.append(row | {"measured": round(rate, 4), "lowest": low, "highest": high})
        missed = "" if low <= rate <= high else f" MISSED {low:.0%} to {high:.0%}"
        seconds = time.process_time() - started
        print(
            f"{module}: {case.name}: {case.kind} {rate:.1%}{missed} ({seconds:.1f} s)", flush=True
        )
    return rows


def summary(table):
    """A row for each module, with the range of each kind of rate."""
    lines = [f"| Verdicts on | Cases | {' | '.join(COLUMNS.values())} |", "|---" * 5 + "|"]
    for module, own in table.groupby("module"):
        rates = (own.measured[own.kind == kind] for kind in COLUMNS)
        cells = (f"{100 * r.min():z.1f}–{r.max():z.1%}" if len(r) else "" for r in rates)
        lines.append(f"| {module.replace('_', ' ')} | {len(own)} | {' | '.join(cells)} |")
    return "\n".join(lines)


@click.command(help=__doc__.splitlines()[0])
@click.argument("modules", nargs=-1)
def main(modules):
    with ProcessPoolExecutor() as pool:
        found = pool.map(measured, modules or module_names())
        table = pd.DataFrame([row for rows in found for row in rows])
    if not modules:
        table.to_csv(PAGE.with_suffix(".csv"), index=False)
        old = re.compile(r"^\| Verdicts on .*?(?=\n\n)", re.MULTILINE | re.DOTALL)
        PAGE.write_text(old.sub(summary(table), PAGE.read_text("utf-8")), "utf-8")
    sys.exit(not table.measured.between(table.lowest, table.highest).all())


if __name__ == "__main__":
    main()
