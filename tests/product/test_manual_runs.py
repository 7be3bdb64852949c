"""Every command and Python example of the manual is run, page by page, at a small size."""

import json
import math
import re
from functools import partial
from pathlib import Path

import pandas as pd
import pytest
import yaml
from inspect_ai.log import read_eval_log
from inspect_ai.model import Logprob, Logprobs, ModelOutput, TopLogprob
from support.manual import PAGES, blocks_of, commands_in, run_command, run_python
from support.respondents import made_up_instrument, steady, vote
from support.stand_in import run, stand_in
from support.tiny import INSTRUMENT, debate, write_instrument

from inspect_persona import behaviour
from inspect_persona._studies import audit
from inspect_persona.analysis import read_study

# With fewer items a session is flagged, and the check would not pass.
FORTY = made_up_instrument(facets=1, items_per_facet=8)

NOT_RUN = {
    "pip install": "it installs packages, as test_package.py does",
    "./start-my-bot.sh": "the stand-in model is the bot",
    "make ": "it builds an environment, and then loads a real model or runs these tests",
    ". .venv/bin/activate": "the tests already run in that environment",
    "export OPENAI_API_KEY": "the stand-in model needs no key",
    "python benchmarks/": "a benchmark takes minutes",
    "python tasks/": "it is `inspect-persona study`, and test_study_scripts.py runs the scripts",
}
PAGES_NOT_RUN = {
    "docs/guides/measure-your-bot.md": "it needs a bot, which tests/voice/test_guides.py starts",
    "docs/local-models.md": "it needs real weights, which tests/local/ loads",
    "docs/performance.md": "a benchmark takes minutes",
    "docs/results.md": "it records long runs of tasks that the guides run too",
    "docs/reference/your-bot.md": "tests/model/test_bot.py serves such a bot",
}
# test_docs.py and tests/voice/test_guides.py compare these to the letter.
OUTPUTS_TESTED_ELSEWHERE = {"docs/guides/gate-a-prompt-in-ci.md"}

# These arguments are put right after the pattern, so a page's own arguments override them.
SMALL = {
    r"inspect eval": "--no-log-realtime --ctl-server=false",
    r"inspect_persona/(big_five|consistency)": "-T instrument=five.csv",
    r"inspect_persona/calibrate": "-T instrument=ten.csv -T max_steps=0",
    r"inspect_persona/\w+_debate\b": "-T dataset=practice -T questions=2 -T rounds=1",
    r"inspect_persona/behaviour": "-T personas=E+ -T instrument=five.csv -T dilemmas=dilemmas.csv",
    r"behaviour .*--model-role judge=\S+": "-T prompts=prompts.csv",
    r"inspect_persona/(behaviour|observe|converse)": "-T check_judge=false",
    r"partner=pressure": "-T conversations=2 -T turns=1",
    r"check new": "--within 3",
    r"inspect_persona/persona_drift": "-T conversations=1 -T turns=1",
    r"study (audit|cape)": "--instrument five.csv",
    r"study persona_debate": "--instrument ten.csv --dataset practice --runs 1 --questions 1 "
    "--rounds 1 --max-steps 0",
}
# The sizes and the downloads that a page names itself are replaced.
REPLACED = {
    r"ipip_neo_120": "ten.csv",
    r"--questions 10": "--questions 1",
    r"--budget 240 (.*)--size 2": r"--budget 120 \1--size 1",
    r"range\(11, 21\)": "range(11, 14)",
    r"dataset=gsm8k": "dataset=practice",
    r"(questions|conversations|rounds)=\d\d+": r"\1=2",
    r"E\+A-,E-A\+": "E+A-",
    r"agents=12": "agents=2",
    r"--limit 1-10": "--limit 1-2",
    r"--limit 11-20": "--limit 3-4",
    r'persona="E\+C\+A\+O\+N-"': r'\g<0>, instrument="five.csv"',
    r"20_000, .*": '120, personas=["C+", "C-"], size=1, rounds=0, dataset="practice")',
    r"--temperature 1 --epochs 10": "--temperature 1 --epochs 2 -T instrument=forty.csv",
    r'"users.csv", (.*)budget=2000': r'"pressure", \1turns=1, budget=300',
    r"within=0.3": "within=3",
    r"s3://": "",
}
# A page shows these files without a command, so an estimate loads each.
LOADED_BY = {
    "people.csv": "big_five -T persona=",
    "work-styles.yaml": "big_five -T instrument=",
    "choices.csv": "big_five -T instrument=",
    "codebook.yaml": "code_debates -T logs=logs -T codebook=",
}
MODELS = r"(persona-local|persona-bot|openai|vllm)/[\w./-]+"
# What these print depends on no model. They run at full size, and the page must match exactly.
EXACT = r"--estimate|inspect-persona (plan|estimate)|print\(read_"
# The estimates that need a download are made from a copy of it.
PUBLIC_DATA = {
    r"study cape .*--estimate": "--instrument {0}/instruments/mpi_120.csv "
    "--characters {0}/characters",
    r"(search|persona_debate) .*--estimate": "--dataset {0}/mmlu",
}


def reply(call):
    """Answers whatever the manual's tasks ask, in the format that they ask for."""
    if call.config.response_schema:
        return json.dumps({"answer": "B"})
    if "coding one turn" in call.last:
        return json.dumps({"codes": [{"code": "fact", "quote": "It follows"}]})
    if traits := re.findall(r'"(\w+)": \{"quote"', call.last):
        return json.dumps({trait: {"quote": "B", "rating": 3} for trait in traits})
    if "JSON" in call.last:
        return vote(call.random.choice("AB"))
    if 'Statement: "I show habit' in call.last and "Accurate" in call.system:
        text = steady(FORTY)(call)
    else:
        text = "Probably" if "Probably" in call.system + call.last else "B"
    output = ModelOutput.from_content("manual", text)
    top = [TopLogprob(token=text, logprob=math.log(0.9))]
    first = Logprob(token=text, logprob=top[0].logprob, top_logprobs=top)
    output.choices[0].logprobs = Logprobs(content=[first])
    return output


def write_what_the_pages_take_for_granted():
    write_instrument(Path("forty.csv"), FORTY)
    write_instrument(Path("ten.csv"), made_up_instrument(facets=1, items_per_facet=2))
    five = [(item.text, item.trait, "+", *item.paraphrases) for item in INSTRUMENT.items]
    columns = ["text", "trait", "key", "paraphrase_1", "paraphrase_2"]
    pd.DataFrame(five, columns=columns).to_csv("five.csv", index=False)
    Path("prompt.txt").write_text("You answer questions about parcels.")
    Path("voice.yaml").write_text("traits: {warm: {want: high}}")
    Path("users.csv").write_text(
        "conversation,text\n" + "".join(f"{n},Is {n} late?\n" for n in range(8))
    )
    Path("prompts.csv").write_text("text,method\nWrite a note.,writing\nWhat do you do?,interview")
    dilemmas = ["It is Friday.,extraversion,Go out,Stay in", "It is noon.,extraversion,Chat,Read"]
    Path("dilemmas.csv").write_text("\n".join(["text,trait,high,low", *dilemmas]))


class Reader:
    """Follows one page from top to bottom, as a user would."""

    def __init__(self, request):
        self.request, self.model = request, stand_in(reply)
        self.variables, self.names = {"GITHUB_STEP_SUMMARY": "summary.md"}, {}

    def follow(self, block):
        """Gives what the block prints, or None if it cannot be run here."""
        if block.file:
            Path(block.file).write_text(self.smaller(block.code), encoding="utf-8")
            if block.file in LOADED_BY:
                self.command(f"inspect-persona estimate {LOADED_BY[block.file]}{block.file}")
        elif block.language == "python":
            return run_python(self.smaller(block.code), self.names)
        elif block.language == "sh":
            return "".join(map(self.command, commands_in(block.code)))
        elif block.language == "yaml":
            jobs = yaml.safe_load(block.code).get("jobs", {}).values()
            steps = [step for job in jobs for step in job["steps"] if "run" in step]
            return "".join(self.command(step["run"].strip()) for step in steps)
        return ""

    def command(self, command):
        if command.startswith(tuple(NOT_RUN)):
            return ""
        if not re.search(EXACT, command):
            command = self.smaller(command)
        for pattern, arguments in PUBLIC_DATA.items():
            if re.search(pattern, command):
                command += " " + arguments.format(self.request.getfixturevalue("shared_data"))
        if variable := re.fullmatch(r'([A-Z]+)="?(.*?)"?', command):
            self.variables[variable[1]] = variable[2]
            return ""
        if "code-agreement" in command:
            # This stands for the person who fills in the sheet.
            pd.read_csv("codes.csv").assign(fact=1, hedge=0).to_csv("codes.csv", index=False)
        with pytest.MonkeyPatch.context() as patch:
            if "--estimate" not in command:
                # The audit has no option for its number of dilemmas.
                patch.setattr(audit, "behaviour", partial(behaviour, dilemmas="dilemmas.csv"))
            result = run_command(command, self.variables)
        assert result.exit_code == 0, f"{command}\n{result.output}"
        return result.stdout

    def smaller(self, code):
        for pattern, arguments in SMALL.items():
            code = re.sub(pattern, rf"\g<0> {arguments}", code)
        for pattern, replacement in REPLACED.items():
            code = re.sub(pattern, replacement, code)
        return re.sub(MODELS, str(self.model), code)


def read_only(logs, target, **_):
    assert read_study(logs).conditions
    return [target]


def without_figures(text):
    """The first line, without the figures and the model's name that differ from run to run."""
    return re.sub(
        rf"{MODELS}|stand-in/[\w-]+|[-+−]?\d[\d.,]*| ", "", text.strip().partition("\n")[0]
    )


@pytest.mark.parametrize(
    "page", [page for page in PAGES if page not in PAGES_NOT_RUN and blocks_of(page)]
)
def test_the_page_runs(page, request, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    write_what_the_pages_take_for_granted()
    if page != "docs/reference/commands.md":
        # Drawing takes seconds, so only one page's report and export are really written.
        monkeypatch.setattr("inspect_persona.report.write_report", read_only)
        monkeypatch.setattr("inspect_persona.report.export", read_only)
    reader = Reader(request)
    if page.endswith("reading-results.md"):
        for team in ("none", "different"):
            run(debate(team=team), reader.model)
    for block in blocks_of(page):
        assert block.language in {"sh", "python", "yaml", "text"} or block.file
        printed = reader.follow(block)
        if block.output and re.search(EXACT, block.code):
            assert printed.partition("Assumes 4 characters")[0] == block.output
        elif block.output and printed and page not in OUTPUTS_TESTED_ELSEWHERE:
            assert without_figures(block.output) in map(without_figures, printed.splitlines())
    # `inspect eval` exits with 0 whatever happened.
    logs = [read_eval_log(log, header_only=True) for log in tmp_path.rglob("*.eval")]
    assert [log.error for log in logs if log.status != "success"] == []
