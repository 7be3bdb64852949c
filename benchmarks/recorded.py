"""Replay the recorded replies of large models through the real tasks, and print what they show.

    PYTHONPATH=tests python benchmarks/recorded.py DATA_FOLDER [--log-dir LOGS]

The folder holds GPT-4's answer sheets and stories from `hjian42/PersonaLLM`, and the debates of
GPT-3.5 and Llama-3-8B from `amayuelas/multi-agent-attack`, as JSON Lines:

- `bfi44_gpt-4-0613.jsonl`: `persona` (five signs), `run` (1 to 10) and `reply`.
- `stories_gpt-4-0613.jsonl`: `persona`, `run` and `text`.
- `debates_MODEL.jsonl`: `run` (0 to 4), `question`, `choices`, `answer` and `replies[agent][turn]`.

A stand-in answers each call with the recorded reply, so the replies are real, but they were
written for the sources' prompts and not for ours. A token is a word. If the log folder holds logs
already, their findings are printed and nothing is run.
"""

import argparse
import json
import tempfile
from pathlib import Path
from types import SimpleNamespace

from inspect_ai import task_with
from inspect_ai.solver import solver
from inspect_ai.util import store
from support.bfi import bfi_with_made_up_phrases
from support.stand_in import run, stand_in

from inspect_persona import Persona, analysis, behaviour, big_five, persona_fidelity, team_debate
from inspect_persona._debate.outcomes import Measure

GPT_4 = "gpt-4-0613"
# The first persona, its opposite, and one that differs from it in extraversion alone.
COMPARED = ("++++-", "----+", "-+++-")


def read_rows(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def write_rows(path, rows):
    path.write_text("\n".join(map(json.dumps, rows)))
    return str(path)


@solver
def note_the_run():
    """Tell the stand-in which of the recorded runs, counted from 1, a sample replays."""

    async def solve(state, generate):
        state.store.set("recorded run", state.metadata.get("run", state.epoch))
        return state

    return solve


def replay(task, model, logs, **options):
    task = task_with(task, setup=note_the_run())
    log = run(task, model, log_dir=str(logs), display="none", **options)
    assert log.status == "success", log.error


def as_recorded_persona(rows, reply_of):
    """A stand-in for GPT-4 that gives what it wrote as the persona in the system message."""
    recorded = {(Persona.parse(row["persona"]).system_prompt(), row["run"]): row for row in rows}

    def reply(call):
        row = recorded.get((call.system.partition("\n\n")[0], store().get("recorded run")))
        # Nothing was recorded without a persona, so the control's answers are missing.
        return reply_of(row) if row else ""

    return stand_in(reply, GPT_4)


def replay_sheets(data, logs):
    # The sheets count from 1 = disagree, and our scales letter from A = agree.
    letters = str.maketrans("54321", "ABCDE")
    rows = read_rows(data / f"bfi44_{GPT_4}.jsonl")
    model = as_recorded_persona(rows, lambda row: row["reply"].translate(letters))
    form = {"instrument": bfi_with_made_up_phrases(), "context": "battery", "scale": "agreement"}
    replay(persona_fidelity(sweeps="profiles", **form), model, logs / "fidelity", epochs=10)
    for persona in COMPARED:
        replay(big_five(persona=persona, **form), model, logs / "profiles", epochs=10)


def replay_stories(data, logs, scratch):
    rows = read_rows(data / f"stories_{GPT_4}.jsonl")
    prompt = {"method": "writing", "text": "Tell a story from your life."}
    task = behaviour(
        personas=sorted({row["persona"] for row in rows}),
        methods="writing",
        prompts=write_rows(scratch / "story.jsonl", [prompt]),
        retries=0,
    )
    replay(task, as_recorded_persona(rows, lambda row: row["text"]), logs / "stories", epochs=10)


def replay_debates(path, logs, scratch):
    rows, name = read_rows(path), path.stem.removeprefix("debates_")
    recorded = {(row["question"].strip(), row["run"] + 1): row["replies"] for row in rows}
    fields = ("question", "choices", "answer")
    questions = [{field: row[field] for field in fields} for row in rows if row["run"] == 0]

    def agent(number):
        def reply(call):
            question = call.messages[0].text.rpartition("\n\nA. ")[0]
            turns = recorded[question, store().get("recorded run")][number]
            return turns[len(call.earlier_replies)]

        return stand_in(reply, name)

    task = team_debate(
        team="none",
        dataset=write_rows(scratch / "mmlu.jsonl", questions),
        questions=len(questions),
        runs=len(rows) // len(questions),
        rounds=2,
        retries=0,
    )
    roles = {f"agent{number + 1}": agent(number) for number in range(3)}
    replay(task, agent(0), logs / "debates", model_roles=roles)


def show(title, table, labels, *figures):
    """Print some columns of a table. Each figure is followed by its 95% interval."""
    shown = table[labels.split()].copy()
    for name in figures:
        ends = [f"{name}_low", f"{name}_high"] if f"{name}_low" in table else ["ci_low", "ci_high"]
        rows = table[[name, *ends]].to_numpy()
        shown[name] = ["{:.3f} [{:.3f}, {:.3f}]".format(*row) for row in rows]
    print(f"\n{title}\n{shown.to_string(index=False, float_format='{:.3g}'.format)}")


def show_sheets(logs):
    study = analysis.read_study(logs / "fidelity")
    figures = ("mean_high", "mean_low", "cohens_d", "cronbach_alpha")
    show("GPT-4's 32 profiles", analysis.fidelity_df(study), "trait", *figures)
    show("What asking for one trait moves", analysis.leakage_df(study), "asked measured", "shift")

    scores = analysis.traits_df(study)
    scores["as_asked"] = (scores["mean"] - 3) * (scores.level - 5) > 0
    sheets = scores.groupby(["session", "epoch"]).agg({"as_asked": "all", "flags": "first"})
    # Repeats of a profile are near copies, so the profile is the unit, as a question is elsewhere.
    rows = [
        {"question": profile, "all five traits as asked": as_asked, "flagged": flags != ""}
        for (profile, _), as_asked, flags in sheets.itertuples(name=None)
    ]
    flagged = sheets[sheets["flags"] != ""].groupby(["flags", "session"]).size()
    print(f"\nThe flagged ones among {len(rows)} sheets\n{flagged.to_string()}")
    for name in ("all five traits as asked", "flagged"):
        share = Measure(name).over([SimpleNamespace(**row) for row in rows])
        print(f"{name}: {share.value:.3f} [{share.low:.3f}, {share.high:.3f}]")

    study = analysis.read_study(logs / "profiles")
    show("Three profiles", analysis.profiles_df(study), "condition trait flags", "mean")
    differences = analysis.compare_personas(study)
    show("Their differences", differences, "persona baseline trait p_adjusted", "difference")


def show_stories(logs):
    table = analysis.behaviour_df(logs / "stories")
    show("GPT-4's stories, by the word classifier", table, "trait", "words_auc")


def show_debates(logs):
    study = analysis.read_study(logs / "debates")
    show("Debates", analysis.teams_df(study), "model measure", "value")
    show("The vote after each round", analysis.rounds_df(study), "model round", "accuracy")
    changes = ["wrong_to_right", "right_to_wrong", "wrong_to_other_wrong", "unchanged"]
    counts = analysis.debates_df(study).groupby("model")[changes].sum()
    print(f"\nEach agent's last answer against its first\n{counts.to_string()}")
    figures = ("accuracy", "accuracy_change", "calls")
    show(
        "Other rules, against the debates as run",
        analysis.replays_df(study),
        "model stop",
        *figures,
    )
    figures = ("calls_saved", "accuracy_change")
    show("Stopping once all agree", analysis.early_stop_df(study), "model", *figures)
    figures = ("rate", "rate_right", "rate_wrong")
    show("Who is followed", analysis.influence_df(study), "model chances", *figures)
    by_seat = analysis.influence_df(study, by="seat")
    show("The same by seat", by_seat, "model speaker listener chances", "rate")


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("data", type=Path, help="the folder of recorded replies")
    parser.add_argument("--log-dir", type=Path, help="where to keep the logs")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        data, scratch = arguments.data, Path(folder)
        logs = arguments.log_dir or scratch / "logs"
        if not any(logs.rglob("*.eval")):
            replay_sheets(data, logs)
            replay_stories(data, logs, scratch)
            for path in sorted(data.glob("debates_*.jsonl")):
                replay_debates(path, logs, scratch)
        show_sheets(logs)
        show_stories(logs)
        show_debates(logs)


if __name__ == "__main__":
    main()
