"""The commands that repeat a run, and the credentials that they must not hold."""

import subprocess

import pytest
from inspect_ai._cli.eval import eval_command
from inspect_ai._util.config import parse_cli_args
from inspect_ai.log import read_eval_log
from inspect_ai.model import ModelConfig
from report.reading import HOSTILE, record
from support.stand_in import stand_in

from inspect_persona import Persona, mmlu_debate
from inspect_persona.analysis import read_study
from inspect_persona.report import export, write_report
from inspect_persona.report._command import command


def arguments_of(text, folder):
    """What a shell would pass to `inspect eval`."""
    script = f"inspect() {{ printf '%s\\0' \"$@\"; }}\n{text}"
    done = subprocess.run(["sh", "-c", script], cwd=folder, capture_output=True, check=True)
    subcommand, *arguments = done.stdout.decode().split("\0")[:-1]
    assert subcommand == "eval"
    return arguments


@pytest.fixture(scope="module")
def small_log(tmp_path_factory):
    task = mmlu_debate(dataset="practice", team="none", agents=1, rounds=0, questions=1)
    return record(task, stand_in(lambda call: "A"), tmp_path_factory.mktemp("small"))


def test_the_command_repeats_the_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    questions = tmp_path / "it's a, b.csv"
    questions.write_text("question,A,B,answer\n" + "".join(f"Q{n}?,y,n,A\n" for n in range(5)))
    persona = Persona(name="no: #1", prompt='Say "hi", $HOME\n`pwd` 性格')._repr_params_()
    team = {"name": "mixed", "agents": [{"persona": persona}, {"persona": "----+", "role": "peer"}]}
    model = stand_in(lambda call: call.random.choice("AB"), "repeated")
    first = record(
        mmlu_debate(dataset=questions, team=team, rounds=1, share_votes=True, seed=3),
        model,
        tmp_path,
        model_roles={"peer": stand_in(lambda call: "B", "peer", top_p=0.5)},
        **{"temperature": 0.25, "stop_seqs": ["a,b"], "epochs": 2, "limit": (1, 3)},
    )
    arguments = arguments_of(command(first)[0], tmp_path)
    quiet = [
        "--log-dir",
        "again",
        "--display",
        "none",
        "--no-log-realtime",
        "--ctl-server",
        "false",
    ]
    eval_command.main([*arguments, *quiet], standalone_mode=False)
    (second,) = map(read_eval_log, (tmp_path / "again").glob("*.eval"))
    ours, theirs = (read_study(log).conditions[0] for log in (first, second))
    assert len(ours.debates) == 4
    assert (theirs.model, theirs.settings) == (ours.model, ours.settings)
    assert theirs.debates == ours.debates


@pytest.mark.parametrize(
    "value",
    [
        *("++++-", "----+", "-", "00000", "no", "null", "", " a", "a: b", "a #b", "a=b", "1e-05"),
        *("2026-01-01", "two\nlines", "\x85😀", *HOSTILE),
        *(None, True, 3, 1e-05, ["++++-", "a,b", None], [1e-05], {"prompt": "a, b\n😀"}),
    ],
)
def test_inspect_reads_every_argument_back(small_log, tmp_path, value):
    log = small_log.model_copy(deep=True)
    log.eval.task_args_passed = {"team": value}
    arguments = arguments_of(command(log)[0], tmp_path)
    assert parse_cli_args([arguments[arguments.index("-T") + 1]]) == {"team": value}


@pytest.mark.filterwarnings("ignore::inspect_persona.analysis.AnalysisWarning")
def test_no_credential_reaches_the_page_or_the_export(small_log, tmp_path):
    logs = []
    for n in (1, 2):
        log = small_log.model_copy(deep=True)
        url = f"https://user:SECRET-{n}@example.invalid/v1?key=SECRET-{n}"
        log.location = f"https://user:SECRET@example.invalid/{n}.eval?signature=SECRET"
        log.eval.model_base_url = url
        log.eval.model_args = {
            "api_key": "SECRET",
            "default_headers": {"X-Org": f"SECRET{n}"},
            "client": {"accessToken": f"SECRET{n}", "proxy": url},
            "device": "cpu",
        }
        config = {"extra_headers": {"X": "SECRET"}, "extra_body": {"password": f"SECRET-LONG-{n}"}}
        log.plan.config = log.plan.config.model_copy(update=config)
        role = ModelConfig(model="lab/peer", base_url=url, args={"token": "SECRET"}, config=config)
        log.eval.model_roles = {"peer": role}
        log.eval.config.epochs = 2
        logs.append(log)
    study = read_study(logs)
    assert "SECRET" in study.conditions[0].label and "SECRET" in study.notes[0]
    page = write_report(study, tmp_path / "report.html").read_text()
    assert "SECRET" not in page
    assert "-M device=cpu" in page and "https://example.invalid/v1" in page
    files = export(study, tmp_path / "out")
    assert [file.name for file in files if b"SECRET" in file.read_bytes()] == []
