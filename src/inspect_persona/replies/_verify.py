"""The process in which Math-Verify compares formulas: a JSON pair on a line in, a 0 or a 1 out.

Math-Verify limits its time with signals, which only the main thread gets, and which cannot stop
one long multiplication such as 9^9^9^9. A process can always be ended. This file is run by its
path, and imports nothing from the package.
"""

import faulthandler
import json
import logging
import re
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
    # Its comparison is lenient to whichever comes second.
    settings = {"numeric_precision": _DIGITS, "allow_set_relation_comp": True, "timeout_seconds": 0}
    if not (verify(first, second, **settings) and verify(second, first, **settings)):
        return False
    if getattr(second, "is_Equality", False) and not getattr(first, "is_Equality", False):
        # 9 answers for x = 9, but not for x + y = 9.
        return bool(second.lhs.is_Symbol or second.lhs.is_Function)
    if first != second and all(getattr(each, "is_Relational", False) for each in (first, second)):
        # To Math-Verify, any two equations without a real solution are the same.
        ratio = ((first.lhs - first.rhs) / (second.lhs - second.rhs)).simplify()
        return bool(ratio.is_number and ratio.is_nonzero)
    return True


def _serve(seconds: float) -> None:
    logging.disable()
    # The parser's first use is slow, and must not count against the first pair.
    _equal(r"\frac{x}{2}+1", "1+0.5x")
    print("ready", flush=True)
    for line in sys.stdin:
        # This timer needs no interpreter lock, and fires even if the parent has gone.
        faulthandler.dump_traceback_later(seconds, exit=True)
        print(int(_equal(*json.loads(line))), flush=True)
        faulthandler.cancel_dump_traceback_later()


if __name__ == "__main__":
    _serve(float(sys.argv[1]))
