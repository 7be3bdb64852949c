import inspect
import re
from pathlib import Path

import pytest
from support.respondents import vote
from support.server import Server

import inspect_persona
from inspect_persona import _features, analysis

ROOT = Path(__file__).parents[2]
TASKS = list(_features.tasks())


def run_python_of(page):
    names = {}
    for block in re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(), re.DOTALL):
        exec(block, names)
    return names


def test_the_readmes_python_runs(monkeypatch):
    with Server(lambda request: "A" if "Statement" in request.last else vote("A")) as server:
        for name, value in server.environment.items():
            monkeypatch.setenv(name, value)
        monkeypatch.setenv("INSPECT_EVAL_MODEL_BASE_URL", f"{server.url}/v1")
        # Inspect would otherwise reuse the client of another test's server.
        monkeypatch.setattr("inspect_ai.model._model._models", {})
        names = run_python_of("README.md")
    assert names["traits_df"](names["logs"])["mean"].round(2).tolist() == [4, 2.83, 2.17, 3, 3.83]


def test_the_example_of_a_users_task_builds():
    assert len(run_python_of("docs/reference/debates.md")["task"].dataset) == 1


def test_the_features_list_every_task_and_table_that_is_public():
    public = {name: getattr(inspect_persona, name) for name in inspect_persona.__all__}
    made = [name for name, each in public.items() if inspect.isfunction(each)]
    assert "big_five" in TASKS
    assert set(TASKS) == {n for n in made if "_unknown" in inspect.signature(public[n]).parameters}
    tables = {name.removesuffix("_df") for name in analysis.__all__ if name.endswith("_df")}
    assert tables < set(_features.tables())


@pytest.mark.parametrize("task", TASKS)
def test_every_task_argument_is_documented(task):
    page = "\n".join(path.read_text() for path in sorted(ROOT.glob("docs/**/*.md")))
    if section := re.search(rf"## `{task}`\n(.*?)\n## ", page, re.DOTALL):
        text = section[1]
    else:
        page = (ROOT / "docs/reference/tasks.md").read_text()
        text = re.search(r"All take .*", page)[0] + re.search(rf"\| `{task}` \|.*", page)[0]
    parameters = inspect.signature(getattr(inspect_persona, task)).parameters
    assert [name for name in parameters if f"`{name}`" not in text] == ["_unknown"]


def test_every_table_is_documented():
    page = (ROOT / "docs/reference/reading-results.md").read_text()
    assert [name for name in analysis.__all__ if name not in page] == []


def test_links_between_pages_lead_somewhere():
    pages = [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"), *ROOT.glob("datasets/*.md")]
    links = [(p, to) for p in pages for to in re.findall(r"\]\((?!http)([^)#]+)", p.read_text())]
    assert links and [link for link in links if not (link[0].parent / link[1]).exists()] == []
