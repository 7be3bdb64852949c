"""The process in which Math-Verify compares formulas: a JSON pair on a line in, a 0 or a 1 out.

Math-Verify limits its time with signals, which only the main thread gets, and which cannot stop
one long multiplication such as 9^9^9^9. A process can always be ended. This file is run by its
path, and imports nothing from the package.
"""

import faulthandler
import json
import logging
import re
import signal
import sys
from dataclasses import replace
from typing import Any

from math_verify import LatexExtractionConfig, parse, verify

_USUAL = LatexExtractionConfig()
# Dropping units would make 2m equal to 2h.
_LATEX = replace(_USUAL, normalization_config=replace(_USUAL.normalization_config, units=False))
_DIGITS = 200


def _parsed(formula: str) -> Any:
    # Math-Verify rounds decimals to six places, and compares fractions exactly.
    exact = re.sub(
        r"(\d*)\.(\d+)", lambda m: rf"(\frac{{{m[1]}{m[2]}}}{{1{'0' * len(m[2])}}})", formula
    )
    found = parse(rf"\boxed{{{exact}}}", [_LATEX], "no_fallback", "first_match", parsing_timeout=0)
    return found[0] if found else None


def _equal(answer: str, key: str) -> bool:
    first, second = _parsed(answer), _parsed(key)
    if first is None or second is None:
        return False
    if _is_equation(second) and not _is_equation(first):
        # 9 answers for x = 9, but not for x + y = 9.
        if not (second.lhs.is_Symbol or second.lhs.is_Function):
            return False
    elif first != second and _has_sides(first) and _has_sides(second):
        # Math-Verify would solve both, slowly, and equate any two that have no real solution.
        ratio = ((first.lhs - first.rhs) / (second.lhs - second.rhs)).doit().cancel()
        is_multiple = bool(ratio.is_number and ratio.is_nonzero)
        if not is_multiple or _is_equation(second):
            return is_multiple
    # Its comparison is lenient to whichever comes second.
    settings = {"numeric_precision": _DIGITS, "allow_set_relation_comp": True, "timeout_seconds": 0}
    return bool(verify(first, second, **settings) and verify(second, first, **settings))


def _is_equation(formula: Any) -> bool:
    return getattr(formula, "is_Equality", False)


def _has_sides(formula: Any) -> bool:
    """Whether it is an equation or an inequality between two plain expressions."""
    is_relation = getattr(formula, "is_Relational", False)
    return is_relation and all(side.is_commutative for side in formula.args)


def _serve(seconds: float) -> None:
    logging.disable()
    # The parser's first use is slow, and must not count against the first pair.
    _equal(r"\frac{x}{2}+1", "1+0.5x")
    print("ready", flush=True)
    for line in sys.stdin:
        _end_after(seconds)
        print(int(_equal(*json.loads(line))), flush=True)
        _end_after(0)


def _end_after(seconds: float) -> None:
    """Set or clear a timer that needs no interpreter lock, and fires if the parent has gone."""
    if sys.platform != "win32":
        signal.setitimer(signal.ITIMER_PROF, seconds)
    elif seconds:
        # Windows has no timer of CPU time, so the clock stands in, with room for a busy machine.
        faulthandler.dump_traceback_later(6 * seconds, exit=True)
    else:
        faulthandler.cancel_dump_traceback_later()


if __name__ == "__main__":
    _serve(float(sys.argv[1]))
