"""Run every command of the README and the guides from a wheel, as printed and at full size.

    PYTHONPATH=tests python benchmarks/manual_from_wheel.py DATA_FOLDER WORK_FOLDER

The wheel is installed in a new environment. A loopback server plays the hosted models and the bot,
and the local models are real. DATA_FOLDER has copies of the public data, so nothing is downloaded.
Each page leaves its logs and its `output.txt` in a folder of its own.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import click
import pandas as pd
from inspect_ai.log import list_eval_logs, read_eval_log
from support.manual import PAGES, ROOT, blocks_of, commands_in
from support.respondents import described_profile, raw_for, vote
from support.server import Fault, Server
from support.voices import COLD, WARM, reply_in, warmth, write_log

from inspect_persona import load_instrument

ITEMS = {text: item for item in load_instrument().items for text in (item.text, *item.paraphrases)}
# The wheel is already installed, `make` needs a clone, and the server has a key of its own.
NOT_RUN = ("pip install", "make ", "export OPENAI_API_KEY")
COPIES = {
    r"study cape": "--instrument {0}/instruments/mpi_120.csv --characters {0}/characters",
    r"(search|persona_debate) (?!.*--dataset)": "--dataset {0}/mmlu",
    r"eval (\$STUDY|inspect_persona/team_debate)": "-T dataset={0}/mmlu",
}
# A person does this between two commands of one guide.
FILL_IN_THE_SHEET = (
    "import pandas as pd; rows = pd.read_excel('labels.xlsx'); "
    "rows.assign(patient=rows.reply.str.contains('glad') * 4 + 1)"
    ".to_excel('labels.xlsx', index=False)"
)


def model(call):
    """Answers whatever the guides ask, in the format that they ask for."""
    draws = call.random
    if traits := re.findall(r'"(\w+)": \{"quote"', call.last):
        reply = reply_in(call)
        mark = {"quote": " ".join(reply.split()[:3]), "rating": warmth(reply)}
        return json.dumps(dict.fromkeys(traits, mark))
    if "You are improving the system prompt" in call.last:
        return "Be warm, and say how the customer may feel."
    if "JSON" in call.last:
        return vote(draws.choice("AABCD"))
    if "Statement:" in call.last and (item := ITEMS.get(call.statement)):
        return call.option(raw_for(item, described_profile(call)[item.trait], draws.gauss(0, 0.4)))
    if "Statement:" in call.last or re.search(r"^B\. ", call.last, re.MULTILINE):
        return draws.choice("AB")
    if number := re.search(r"What is (\d+) squared", call.last):
        return str(int(number[1]) ** 2)
    is_warm = draws.random() < (0.9 if "warm" in call.system else 0.6 ** len(call.earlier_replies))
    return WARM if is_warm else COLD


def install(work: Path) -> Path:
    """Build the wheel, and give the programs' folder of an environment that holds nothing else."""
    programs = work / "environment" / "bin"
    subprocess.run([sys.executable, "-m", "build", "--wheel", "-o", work, ROOT], check=True)
    subprocess.run([sys.executable, "-m", "venv", programs.parent], check=True)
    [wheel] = work.glob("*.whl")
    pip = [programs / "pip", "install", "--quiet", "--constraint", ROOT / "constraints.txt"]
    subprocess.run([*pip, f"{wheel}[local]", "pytest"], check=True)
    subprocess.run([*pip, "--no-deps", "--force-reinstall", wheel], check=True)
    return programs


def write_files(page: str, folder: Path, url: str) -> None:
    """Write what the reader is taken to have, and the files that the page shows."""
    (folder / "prompt.txt").write_text("You answer questions about parcels. Be warm.")
    users = {"conversation": range(60), "text": [f"Where is order {n}?" for n in range(60)]}
    pd.DataFrame(users).to_csv(folder / "users.csv", index=False)
    chats = [
        {"version": f"v{n % 2 + 1}", "turns": [(f"Order {n}?", COLD if n % 2 and n % 5 else WARM)]}
        for n in range(200)
    ]
    write_log(folder / "chats.jsonl", chats)
    for block in [*blocks_of("docs/guides/measure-your-bot.md"), *blocks_of(page)]:
        if block.file:
            (folder / block.file).write_text(block.code.replace("http://127.0.0.1:8000", url))


def commands(page: str, folder: Path, data: Path):
    """The page's shell commands, and a command for each of its Python examples."""
    for number, block in enumerate(blocks_of(page)):
        if block.language == "python" and not block.file:
            (folder / f"example_{number}.py").write_text(block.code)
            yield f"{'pytest' if 'def test_' in block.code else 'python'} example_{number}.py"
        for command in commands_in(block.code) if block.language == "sh" else ():
            if "code-agreement" in command:
                yield f'python -c "{FILL_IN_THE_SHEET}"'
            copies = [words.format(data) for at, words in COPIES.items() if re.search(at, command)]
            if not command.startswith(NOT_RUN):
                yield " ".join([command, *copies])


def follow(page: str, folder: Path, data: Path, environment: dict[str, str]) -> int:
    """Run one page from top to bottom, and give the number of commands that failed."""
    failed = 0
    with (folder / "output.txt").open("w") as output:
        for command in commands(page, folder, data):
            if variable := re.fullmatch(r'([A-Z]+)="(.*)"', command):
                environment = environment | {variable[1]: variable[2]}
                continue
            print(f"\n$ {command}", file=output, flush=True)
            started = time.monotonic()
            options = {"cwd": folder, "env": environment, "stdout": output, "stderr": output}
            code = subprocess.run(command, shell=True, check=False, **options).returncode
            print(f"  exit {code} {time.monotonic() - started:5.0f} s  {command[:90]}", flush=True)
            failed += code != 0
    # `inspect eval` exits with 0 whatever happened.
    for log in list_eval_logs(str(folder)):
        if (status := read_eval_log(log, header_only=True).status) != "success":
            print(f"  {status}: {log.name}")
            failed += 1
    return failed


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, resolve_path=True, path_type=Path))
@click.argument("work", type=click.Path(resolve_path=True, path_type=Path))
@click.option("--only", default="", help="A pattern for the pages' names.")
def main(data: Path, work: Path, only: str) -> None:
    pages = [page for page in PAGES if page == "README.md" or page.startswith("docs/guides/")]
    path, failed = f"{install(work)}{os.pathsep}{os.environ['PATH']}", 0
    with Server(model, record=False) as server:
        server.other = lambda *_: Fault(200, {"answer": WARM})
        environment = os.environ | server.environment | {"PATH": path, "PYTHONPATH": ""}
        for page in (page for page in pages if re.search(only, page)):
            folder = Path(tempfile.mkdtemp(prefix=f"{Path(page).stem}-", dir=work))
            print(page, flush=True)
            write_files(page, folder, server.url)
            failed += follow(page, folder, data, environment)
    print(f"{failed} failed, after {server.count:,} calls to the server.")
    sys.exit(failed > 0)


if __name__ == "__main__":
    main()
