"""How time and memory grow with the number of debates, and how fast their logs are read.

PYTHONPATH=tests python benchmarks/scaling.py
PYTHONPATH=tests python benchmarks/scaling.py LOG   # the tables alone, from 500 debates' log
"""

import json
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from zipfile import ZipFile

from inspect_ai.log import read_eval_log, write_eval_log
from pydantic_core import from_json, to_json
from support.respondents import vote
from support.stand_in import run, stand_in

from inspect_persona import mmlu_debate

CONDITIONS = 15
OTHER_TABLES = (
    "teams_df subjects_df rounds_df concessions_df early_stop_df replays_df compare_teams "
    "influence_df compare_influence changes_df"
)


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


def enlarged(location, times, path):
    """A log that holds each debate several times, as other questions in other runs."""
    header = read_eval_log(location, header_only=True)
    ids = header.eval.dataset.sample_ids
    header.eval.dataset.sample_ids = [f"{id}-{copy}" for id in ids for copy in range(times)]
    write_eval_log(header, path)
    with ZipFile(location) as source, ZipFile(path, "a") as target:
        for member in (each for each in source.infolist() if each.filename.startswith("samples/")):
            sample = from_json(source.read(member))
            record = sample["store"]["inspect_persona:debate"]
            id, run, question = sample["id"], record["run"], record["question"]
            for copy in range(times):
                sample["id"] = f"{id}-{copy}"
                record |= {"run": run * times + copy, "question": f"{question}-{copy}"}
                name = f"samples/{sample['id']}_epoch_1.json"
                target.writestr(
                    name, to_json(sample, inf_nan_mode="constants"), member.compress_type
                )
    return path


def as_conditions(location, folder):
    """Copies of a log that differ in a setting, so that none is dropped as a repeat."""
    folder.mkdir()
    header = read_eval_log(location, header_only=True)
    paths = [folder / f"copy-{number}.eval" for number in range(CONDITIONS)]
    for path in paths:
        header.eval.model_args = {"copy": path.stem}
        write_eval_log(header, shutil.copy(location, path), header_only=True)
    return paths


def seconds(work, *arguments):
    start = time.process_time()
    work(*arguments)
    return time.process_time() - start


def tables(location):
    """Time the tables of 15 conditions of a log's size, and of ten times that size."""
    from inspect_persona import analysis
    from inspect_persona.report import write_report

    def turns_and_debates(paths, debates):
        study = analysis.read_study(paths)
        assert len(analysis.turns_df(study)) == 12 * len(analysis.debates_df(study)) == 12 * debates

    def the_rest(paths):
        study = analysis.read_study(paths)
        times = {name: seconds(getattr(analysis, name), study) for name in OTHER_TABLES.split()}
        return times | {"The report": seconds(write_report, study, folder / "report.html")}

    size = CONDITIONS * read_eval_log(location, header_only=True).results.total_samples
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        small = as_conditions(location, folder / "small")
        large = as_conditions(enlarged(location, 10, folder / "large.eval"), folder / "large")
        ours = seconds(turns_and_debates, small, size)
        # The copies are alike, so one of them shows what Inspect's reader takes for all.
        theirs = CONDITIONS * seconds(read_eval_log, small[0])
        times = f"{ours:.1f} s against {theirs:.1f} s = {ours / theirs:.2f}"
        print(f"Tables of {size:,} debates, against read_eval_log: {times} (at most 0.18)")
        more = seconds(turns_and_debates, large, 10 * size)
        print(f"Ten times as many: {more:.1f} s = {more / ours:.1f} times (at most 12)")

        # The first report pays for its imports.
        _, few, many = (the_rest(paths[:2]) for paths in (small, small, large))
        for table, time_taken in few.items():
            print(f"{table}, two conditions: {time_taken:.2f} s, then {many[table]:.2f} s")


def main():
    with tempfile.TemporaryDirectory() as folder:
        commands = ([sys.executable, __file__, str(count), folder] for count in (50, 500))
        small, large = (json.loads(subprocess.check_output(command)) for command in commands)
        for n, name in enumerate(("CPU per call", "Peak memory")):
            print(f"{name}, 500 debates against 50: {large[n] / small[n]:.2f} (at most 1.3)")
        tables(large[2])


if __name__ == "__main__":
    match sys.argv[1:]:
        case [count, folder]:
            debate(int(count), folder)
        case [location]:
            tables(location)
        case _:
            main()
