"""Run a study at its paper's full size against a loopback server, and report what it takes.

    PYTHONPATH=tests python benchmarks/full_size.py persona_debate --dataset MMLU_FOLDER
    PYTHONPATH=tests python benchmarks/full_size.py persona_debate --dataset MMLU_FOLDER --runs 5
    PYTHONPATH=tests python benchmarks/full_size.py cape

The arguments after the study's name go to `inspect-persona study`, so its own options set the size:
`--runs 5` is a tenth of the debates. The full size takes over an hour.
"""

import os
import resource
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

from support.respondents import vote
from support.server import Server

WORDS = "the a first second choice follows because fails since premise rule case holds".split()  # noqa: SIM905
PARTS = {"Logs": "*.eval", "Cache": ".cache/**/*", "Report": "*.html", "Whole folder": "*"}
SECONDS_BETWEEN_LOOKS = 5


def reply(request):
    draws = request.random
    if "Statement:" in request.last:
        return draws.choice("ABCDE")
    # About as long as a real turn.
    return vote(draws.choice("AABCD"), " ".join(draws.choices(WORDS, k=110)))


def megabytes(folder):
    """The disk blocks that each part of a study's folder takes."""
    taken = Counter()
    for name, pattern in PARTS.items():
        for path in Path(folder).rglob(pattern):
            with suppress(FileNotFoundError):  # The study is still writing.
                taken[name] += path.stat().st_blocks * 512 / 1e6
    return taken


def peak_megabytes(process, folder):
    """Wait for the study to end, and give the most that each part was seen to take."""
    peak = Counter()
    while process.poll() is None:
        time.sleep(SECONDS_BETWEEN_LOOKS)
        peak |= megabytes(folder)
    if process.returncode:
        sys.exit(process.returncode)
    return peak


def main():
    study = [Path(sys.executable).with_name("inspect-persona"), "study", sys.argv[1]]
    with tempfile.TemporaryDirectory() as folder, Server(reply, record=False) as server:
        command = [*study, "--model", "openai-api/loopback/model", *sys.argv[2:]]
        start, environment = time.monotonic(), os.environ | server.environment
        with subprocess.Popen([*command, "--log-dir", folder], env=environment) as process:
            peak = peak_megabytes(process, folder)
        used = resource.getrusage(resource.RUSAGE_CHILDREN)
        print(f"Calls: {server.count:,}")
        print(f"Minutes: {(time.monotonic() - start) / 60:.1f} by the clock")
        print(f"CPU minutes, without the server: {(used.ru_utime + used.ru_stime) / 60:.1f}")
        print(f"Peak memory: {used.ru_maxrss / 1e3:.0f} MB")
        for name, size in megabytes(folder).items():
            print(f"{name}: {size:.2f} MB at the end, and {peak[name]:.2f} MB at the peak")


if __name__ == "__main__":
    main()
