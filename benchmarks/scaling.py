"""How time and memory grow with the number of debates, and how fast their logs are read."""

import json
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from inspect_ai.log import read_eval_log, write_eval_log
from support.respondents import vote
from support.stand_in import run, stand_in

from inspect_persona import mmlu_debate


def debate(count, folder):
    """Run in a process of its own, so that the peak memory is this run's."""
    model = stand_in(
        lambda call: vote(call.random.choice("AB"), f"{call.config.seed} holds. " * 30)
    )
    model.api.calls = type("Forgetful", (), {"append": lambda *_: None})()
    task = mmlu_debate(dataset="practice", questions=25, runs=count // 25)
    start = time.process_time()
    log = run(task, model, log_dir=folder, display="none", log_realtime=True, score_display=True)
    per_call = (time.process_time() - start) / (12 * count)
    print(json.dumps([per_call, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss, log.location]))


def reading(location, folder):
    from inspect_persona.analysis import debates_df, read_study, turns_df

    # Copies under 15 model names are 15 conditions, so none is dropped as a repeat.
    log, paths = read_eval_log(location), [Path(folder, f"copy-{n}.eval") for n in range(15)]
    for path in paths:
        log.eval.model = f"stand-in/{path.stem}"
        write_eval_log(log, path)
    start = time.process_time()
    debates = sum(len(read_eval_log(path).samples) for path in paths)
    middle = time.process_time()
    study = read_study(paths)
    assert len(turns_df(study)) == 12 * len(debates_df(study)) == 12 * debates
    ours, theirs = time.process_time() - middle, middle - start
    times = f"{ours:.1f} s against {theirs:.1f} s = {ours / theirs:.2f}"
    print(f"Tables of {debates:,} debates: {times} (at most 1.5)")


def main():
    with tempfile.TemporaryDirectory() as folder:
        commands = ([sys.executable, __file__, str(count), folder] for count in (50, 500))
        small, large = (json.loads(subprocess.check_output(command)) for command in commands)
        for n, name in enumerate(("CPU per call", "Peak memory")):
            print(f"{name}, 500 debates against 50: {large[n] / small[n]:.2f} (at most 1.3)")
        reading(large[2], folder)


if __name__ == "__main__":
    debate(int(sys.argv[1]), sys.argv[2]) if sys.argv[1:] else main()
