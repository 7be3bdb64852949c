"""Asking Math-Verify, in the process of `_verify.py`, whether two formulas are equal."""

import atexit
import json
import logging
import subprocess
import sys
import threading
from functools import lru_cache
from pathlib import Path

logger = logging.getLogger(__name__)

SECONDS_TO_COMPARE = 5
"""Of CPU time, so that a busy machine gives the same marks."""


class _Verifier:
    """Math-Verify's process, which starts when it is first needed and again after it is ended."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._process: subprocess.Popen[str] | None = None
        atexit.register(self._stop)

    def __call__(self, first: str, second: str) -> bool:
        with self._lock:
            reply = ""
            try:
                reply = self._ask(json.dumps([first, second]))
            finally:
                # After an interruption, its late reply would be taken for the next pair's.
                if not reply:
                    self._stop()
        if not reply:
            logger.warning(f"Math-Verify could not compare {first} with {second}; they differ.")
        return reply == "1\n"

    def _ask(self, line: str) -> str:
        if is_new := self._process is None or self._process.poll() is not None:
            self._stop()
        script = Path(__file__).with_name("_verify.py")
        process = self._process = self._process or subprocess.Popen(
            [sys.executable, "-P", str(script), str(SECONDS_TO_COMPARE)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            text=True,
        )
        assert process.stdin and process.stdout
        if is_new and process.stdout.readline() != "ready\n":
            raise RuntimeError("Math-Verify did not start; reinstall it: pip install math-verify.")
        print(line, file=process.stdin, flush=True)
        return process.stdout.readline()

    def _stop(self) -> None:
        if self._process:
            with self._process:
                self._process.kill()
            self._process = None


verified = lru_cache(maxsize=4096)(_Verifier())
