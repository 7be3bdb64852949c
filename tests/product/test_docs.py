"""The manual covers every public name, and its links lead somewhere."""

import inspect
import json
import os
import re
import runpy
from pathlib import Path

from inspect_ai import Task
from support.bfi import bfi_with_made_up_phrases
from support.manual import PAGES, ROOT, blocks_of, run_command, run_python
from support.server import Server
from support.stand_in import run

import inspect_persona
from inspect_persona import _features, analysis, cli

TASKS = list(_features.tasks())
REFERENCE = "\n".join(text for page, text in PAGES.items() if page.startswith("docs/reference/"))


def test_the_readmes_python_runs_through_a_real_client(monkeypatch):
    (example,) = (block for block in blocks_of("README.md") if block.language == "python")
    names = {}
    with Server(lambda request: "A") as server:
        for name, value in server.environment.items():
            monkeypatch.setenv(name, value)
        monkeypatch.setenv("INSPECT_EVAL_MODEL_BASE_URL", f"{server.url}/v1")
        # Inspect would otherwise reuse the client of another test's server.
        monkeypatch.setattr("inspect_ai.model._model._models", {})
        run_python(example.code, names)
    assert names["traits_df"](names["logs"])["mean"].round(2).tolist() == [4, 2.83, 2.17, 3, 3.83]


def test_the_guide_shows_the_check_of_gpt_4s_recorded_sheets(shared_data, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    lines = (shared_data / "recorded" / "bfi44_gpt-4-0613.jsonl").read_text().splitlines()
    Path("prompt.txt").write_text("The recorded sheets do not depend on this prompt.")
    task = {"instrument": bfi_with_made_up_phrases(), "context": "battery", "scale": "agreement"}
    for folder, persona in {"baseline": "++++-", "new": "+-++-"}.items():
        sheets = [row["reply"] for row in map(json.loads, lines) if row["persona"] == persona]
        # The sheets count from 1 = disagree, and our scales letter from A = agree.
        lettered = [sheet.translate(str.maketrans("54321", "ABCDE")) for sheet in sheets]
        with Server(lambda request, lettered=lettered: lettered.pop()) as server:
            recorded = inspect_persona.big_five(persona="prompt.txt", **task)
            run(recorded, server.model("openai/gpt-4"), epochs=10, temperature=1, log_dir=folder)
    result = run_command("inspect-persona check new --baseline baseline --within 0.3", {})
    assert result.exit_code == 1
    # Two lines name the runs, with their times.
    printed = re.sub(r"(?m)^The .*\n", "", result.stdout)
    assert f"```text\n{printed}```" in PAGES["docs/guides/gate-a-prompt-in-ci.md"]


def test_the_features_list_every_task_and_table_that_is_public():
    public = {name: getattr(inspect_persona, name) for name in inspect_persona.__all__}
    made = [name for name, each in public.items() if inspect.isfunction(each)]
    assert "big_five" in TASKS
    tasks = {n for n in made if inspect.signature(public[n]).return_annotation is Task}
    assert set(TASKS) == tasks - {"with_persona"}
    tables = {name.removesuffix("_df") for name in analysis.__all__ if name.endswith("_df")}
    assert tables < set(_features.tables())


def test_the_lists_of_arguments_and_columns_are_current():
    """`make docs` writes them again."""
    generated = runpy.run_path(str(ROOT / "docs" / "generate.py"))["pages"]()
    assert [path.name for path, text in generated.items() if path.read_text("utf-8") != text] == []


def test_every_table_is_documented():
    assert [name for name in analysis.__all__ if f"`{name}`" not in REFERENCE] == []


def test_every_command_and_study_is_documented():
    page = PAGES["docs/reference/commands.md"]
    names = [*cli.main.commands, *cli.study.commands]
    assert [name for name in names if not re.search(rf"`{name}[ `]", page)] == []


def links_of(page):
    """The file and the heading that each of a page's links names. The file is from the root."""
    for path, heading in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", PAGES[page]):
        file = os.path.normpath(Path(page).parent / path) if path else page
        yield Path(file).as_posix(), heading


def headings_of(page):
    titles = re.findall(r"^#+ (.+)", PAGES[page], re.MULTILINE)
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def test_every_link_leads_to_a_file_and_a_heading():
    broken = [
        (page, file, heading)
        for page in PAGES
        for file, heading in links_of(page)
        if not (ROOT / file).exists() or (heading and heading not in headings_of(file))
    ]
    assert broken == []


def test_the_readme_links_to_every_page():
    assert set(PAGES) - {file for file, _ in links_of("README.md")} == {"README.md"}
