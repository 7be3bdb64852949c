"""The page in a real browser, and the figures as they are laid out."""

import re
import shutil

import matplotlib.style
import pytest
from playwright.sync_api import sync_playwright
from support.reports import HOSTILE, parts_of

from inspect_persona import Persona
from inspect_persona._logs.reading import Study
from inspect_persona._results.charts import Chart, Point, paged
from inspect_persona._results.figures import draw, settings
from inspect_persona._results.formats import label
from inspect_persona.report import write_report

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
# A4 less its margins, in CSS pixels.
PRINTED_WIDTH = 672


SMALLEST_LABEL = """Math.min(...[...document.querySelectorAll(".plot *")]
    .map(each => parseFloat(getComputedStyle(each).fontSize)))"""
UNFOLD = "open => document.querySelectorAll('details').forEach(each => each.open = open)"
CUT_TABLES = """[...document.querySelectorAll(".grid, td")]
    .filter(each => each.scrollWidth > each.clientWidth + 1)
    .map(each => each.closest("details").id)"""
# The cells that have a value on show, and no header on show.
BARE_CELLS = """[...document.querySelectorAll("td:not(.empty)")].filter(cell =>
    ![cell.closest("table").tHead, cell.firstChild].some(each => each.checkVisibility())
    || !cell.checkVisibility()).length"""
# Each place where a text holds a persona's code, with the number of lines that it lies on.
LINES_OF_CODES = r"""() => {
    const lines = [], texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
    while (texts.nextNode())
        for (const code of texts.currentNode.data.matchAll(/(?:[ECAON][-+]){2,}/g)) {
            const range = new Range();
            range.setStart(texts.currentNode, code.index);
            range.setEnd(texts.currentNode, code.index + code[0].length);
            lines.push(new Set([...range.getClientRects()].map(box => box.top)).size);
        }
    return lines;
}"""


@pytest.fixture(scope="module")
def visit(every_task, hostile, tmp_path_factory):
    """The open page with every part unfolded, what it requested, and what it logged."""
    if not CHROMIUM:
        pytest.skip("Chromium is not installed")
    study = Study([*hostile.conditions, *every_task.conditions])
    address = write_report(study, tmp_path_factory.mktemp("page") / "report.html").as_uri()
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=CHROMIUM).new_page(offline=True)
        requests, errors = [], []
        page.on("request", lambda request: requests.append(request.url))
        page.on("console", lambda message: errors.append(message.text))
        page.goto(address)
        page.evaluate(UNFOLD, True)
        yield page, requests, errors


def test_the_page_is_whole_offline_and_inert(visit):
    page, requests, errors = visit
    assert requests == [page.url]
    assert errors == []
    assert "no proof of a personality" in page.locator(".limit").inner_text()
    assert page.locator("blockquote").count() and "inspect-persona view " in page.inner_text("code")
    text = page.locator("main").text_content()
    assert all(name in text for name in HOSTILE)
    assert not {"nan", "None", "inf"} & set(text.replace("(", " ").replace(")", " ").split())
    assert page.locator("script, [onerror]").count() == 0
    assert page.evaluate("window.ran") is None


def test_names_are_explained_and_every_link_leads_somewhere(visit):
    page = visit[0]
    names = {"none", "same", "stateless", "CAPE", "TAR", "the thesis", "adjusted p, Holm", "OA"}
    assert names | {"E+C+A+O+N-"} <= set(page.locator("dt").all_text_contents())
    dead = "[...document.links].filter(a => !document.getElementById(a.hash.slice(1))).length"
    assert page.evaluate(dead) == 0


@pytest.mark.parametrize(
    ("width", "media"),
    [(360, "screen"), (390, "screen"), (768, "screen"), (1200, "screen"), (PRINTED_WIDTH, "print")],
)
def test_nothing_is_cut_hidden_or_too_small(visit, width, media):
    page = visit[0]
    page.set_viewport_size({"width": width, "height": 800})
    page.emulate_media(media=media)
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert page.evaluate(CUT_TABLES) == []
    assert page.evaluate(BARE_CELLS) == 0
    assert max(page.evaluate(LINES_OF_CODES)) == 1
    assert page.evaluate(SMALLEST_LABEL) >= 11


def test_unopened_it_answers_in_the_first_screen_and_ends_within_five(visit):
    page = visit[0]
    page.set_viewport_size({"width": 1200, "height": 800})
    page.emulate_media(media="null")
    page.evaluate(UNFOLD, False)
    first = page.locator("#findings").bounding_box()
    height = page.evaluate("document.documentElement.scrollHeight")
    printed = len(re.findall(rb"/Type /Page\b", page.pdf(format="A4")))
    page.evaluate(UNFOLD, True)
    assert page.locator(".answer").count() == 4 and page.locator("figure .plot").count() == 1
    assert first["height"] < 700 and height <= 5 * 800 and 1 <= printed <= 6


def test_a_copied_code_is_a_persona(visit):
    page = visit[0]
    page.locator("dt .whole").first.select_text()
    copied = page.evaluate("getSelection().toString()")
    assert copied == Persona.parse(copied).name == "E+C+A+O+N-"


def assert_nothing_is_clipped(chart):
    with matplotlib.style.context(["default", settings()]):
        figure = draw(chart)
        figure.draw_without_rendering()
        drawn = figure.get_tightbbox()
    width, height = figure.get_size_inches()
    assert min(drawn.x0, drawn.y0, width - drawn.x1, height - drawn.y1) > -0.01, chart.name
    assert height < 9.5, chart.name


@pytest.mark.filterwarnings("ignore:Glyph", "error:constrained_layout")
def test_long_names_fit_their_figures(hostile):
    exhibits = [each for section in parts_of(hostile).values() for each in section.exhibits]
    charts = [each for each in exhibits if isinstance(each, Chart)]
    assert {chart.kind for chart in charts} >= {"dots", "lines"}
    for chart in charts:
        assert_nothing_is_clipped(chart)


def test_a_label_breaks_between_codes_and_never_within_one():
    assert label("team E-C-A-O-N-,E-C-A-O-N+", 18, 3) == "team\nE-C-A-O-N-,\nE-C-A-O-N+"


def test_many_subjects_and_teams_are_split_into_pages_that_fit():
    points = [
        Point(f"team {team}", "", f"high school government and politics {subject}", 50, 40, 60)
        for team in range(4)
        for subject in range(57)
    ]
    pages = paged(Chart("subjects", "", "", "dots", points, "Accuracy", (0, 100)))
    assert [(page.name, len(page.panels)) for page in pages] == [("subjects", 3), ("subjects-2", 1)]
    assert_nothing_is_clipped(pages[1])
