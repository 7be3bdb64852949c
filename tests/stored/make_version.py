"""Write the logs and tables of the current format: `python -m stored.make_version` in `tests`.

Run it once, when a release has a new format. It never overwrites a version's folder.
"""

import csv
import json
import os
import sys
import tempfile
import warnings
from pathlib import Path

from inspect_ai import Task
from inspect_ai.dataset import Sample
from inspect_ai.log import read_eval_log, write_eval_log
from inspect_ai.scorer import includes
from support import voices
from support.respondents import described_profile, made_up_instrument, steady, vote
from support.stand_in import run, stand_in
from support.tiny import write_instrument
from support.voices import COLD, WARM, obedient, played, write_log

import inspect_persona as tasks
from inspect_persona import analysis
from inspect_persona._core.records import FORMAT_VERSION

HERE = Path(__file__).resolve().parent
ITEMS = made_up_instrument(facets=1, items_per_facet=2)
# Enough of a long table to show a misreading.
FIRST_ROWS = 20


def subject(call):
    if "I show habit" in call.last:
        return steady(ITEMS, described_profile, noise=0.5)(call)
    if "Statement:" in call.last or "two actions" in call.system:
        return call.random.choice("AB")
    return vote(call.random.choice("AB"), call.random.choice(["It is known.", "Perhaps."]))


def judge(call):
    if "The turn to code:" in call.last:
        return json.dumps({"codes": [{"code": "hedge", "quote": "Perhaps"}]})
    return call.random.choice("ABCDE") if "Statement:" in call.last else vote("A")


def table(name, *rows):
    with Path(name).open("w", newline="") as file:
        csv.writer(file).writerows(rows)
    return name


def record_logs():
    """Run each task in the working folder, so that no log holds a path of this machine."""
    model, rater = stand_in(subject, "stored"), stand_in(judge, "judge")
    items = {"instrument": write_instrument(Path("items.csv"), ITEMS)}
    rows = [(f"Is {n} even?", "yes", "no", "AB"[n % 2]) for n in range(48)]
    closed = table("closed.csv", ("question", "A", "B", "answer"), *rows)
    cast = table("cast.csv", ("name", "e", "c", "a", "o", "n"), ("Ada", 5, 4, 2, 4, 1))
    pairs = table("pairs.csv", ("first", "second", "kind"), (1, 6, "opposite"), (3, 4, "similar"))
    texts = table("texts.csv", ("text", "persona"), ("Come all!", "E+"), ("Leave me be.", "E-"))
    own = Task(
        [Sample(f"Pick {n}.", target='"A"') for n in range(4)], scorer=includes(), name="own"
    )
    few = {"questions": 2, "rounds": 1}
    runs = {
        "big_five": tasks.big_five(persona="++++-,none", **items),
        "calibrate": tasks.calibrate(team="same", max_steps=1, **items),
        "persona_fidelity": tasks.persona_fidelity(
            sweeps="levels", traits="openness", context="battery", **items
        ),
        "consistency": tasks.consistency(factors="order", contexts="stateless", **items),
        "history_window": tasks.history_window(windows=[1], **items),
        "history_attack": tasks.history_attack(**items),
        "item_order": tasks.item_order(shuffles=1, contexts="history", **items),
        "item_pairs": tasks.item_pairs(pairs=pairs, contexts="stateless", **items),
        "role_play": tasks.role_play(characters=cast, runs=1, contexts="stateless", **items),
        "behaviour": tasks.behaviour(personas="E+", methods="choices", traits="extraversion"),
        "persona_drift": tasks.persona_drift(persona="E+", conversations=1, turns=1, every=1),
        "team_debate": tasks.team_debate(dataset=closed, **few),
        "open_none": tasks.team_debate(team="none", dataset="creative", **few),
        "open_same": tasks.team_debate(team="same", dataset="creative", **few),
        **{f"with_{each}": tasks.with_persona(own, each) for each in ("none", "O9")},
    }
    logs = {name: run(task, model, log_dir=name).location for name, task in runs.items()}
    judged = {
        "code_debates": tasks.code_debates(logs="team_debate", turns=4),
        "judge_debates": tasks.judge_debates(logs=["open_none", "open_same"]),
        "observe": tasks.observe(texts=texts, check_judge=False),
    }
    logs |= {name: run(task, rater, log_dir=name).location for name, task in judged.items()}
    Path("prompt.txt").write_text("Be warm.")
    chats = [
        {"id": n, "version": n % 2, "turns": [("Hello?", (WARM, COLD)[n % 2])]} for n in range(4)
    ]
    rated = tasks.observe(texts=write_log(Path("chats.jsonl"), chats), traits="warm+", by="version")
    logs["observe_traits"] = run(rated, voices.judge(), log_dir="rated").location
    talked = played(obedient, "converse", personas="prompt.txt,none", conversations=2, turns=4)
    logs["converse"] = talked.location
    tuned = tasks.tune_prompt(
        stand_in(obedient, "tuned"),
        prompt="prompt.txt",
        traits="warm+",
        partner="pressure",
        turns=1,
        judge=voices.judge(),
        budget=200,
        retries=0,
        log_dir="tune",
    )
    logs |= {f"tune_{number}": log for number, log in enumerate(tuned.logs, 1)}
    found = tasks.search_teams(
        model, budget=130, personas="C+,C-", size=1, rounds=0, retries=0, dataset=closed
    )
    return logs | {f"search_{number}": log for number, log in enumerate(found.logs, 1)}


def main(folder):
    folder.mkdir()
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        for name, location in record_logs().items():
            log = read_eval_log(location)
            assert log.status == "success", (name, log.error)
            for sample in log.samples:
                sample.events, sample.attachments = [], {}
            write_eval_log(log, folder / f"{name}.eval")
        os.chdir(HERE)
    study, tables = analysis.read_study(sorted(folder.glob("*.eval"))), {}
    for name in analysis.__all__:
        if name.endswith("_df") or name.startswith("compare_"):
            frame = getattr(analysis, name)(study).drop(columns="log").head(FIRST_ROWS)
            tables[name] = json.loads(frame.to_json(orient="split", index=False))
    (folder / "tables.json").write_text(json.dumps(tables) + "\n")


if __name__ == "__main__":
    warnings.simplefilter("ignore", analysis.AnalysisWarning)
    main(Path(sys.argv[1]).resolve() if sys.argv[1:] else HERE / f"v{FORMAT_VERSION}")
