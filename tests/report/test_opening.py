"""The answers that a report opens with, its checks, and the names that it explains."""

import re
from dataclasses import replace

import pytest
from support.reports import parts_of, record
from support.respondents import at_random, made_up_instrument, steady, vote
from support.stand_in import stand_in

from inspect_persona import big_five, team_debate
from inspect_persona._logs.reading import Study
from inspect_persona._results import Data, Question, Verdict
from inspect_persona._results.charts import Chart
from inspect_persona.analysis import read_study
from inspect_persona.report import write_report
from inspect_persona.report._answers import opening, subjects
from inspect_persona.report._evidence import Evidence

pytestmark = pytest.mark.filterwarnings("ignore::inspect_persona.analysis.AnalysisWarning")


def replies_of(logs):
    return {Question(each.question): each for each in opening(list(parts_of(logs).values()))}


@pytest.fixture(scope="module")
def profiles(tmp_path_factory):
    """The conditions of a careful model and of one that answers at random."""
    folder, instrument = tmp_path_factory.mktemp("profiles"), made_up_instrument(4, 4)
    means = {"extraversion": 5, "neuroticism": 1}
    careful = steady(instrument, dict.fromkeys(instrument.traits, 3) | means)
    models = stand_in(careful, "careful"), stand_in(at_random, "random")
    logs = [record(big_five(instrument=instrument), model, folder) for model in models]
    return [read_study(log).conditions[0] for log in logs]


def test_a_sound_profile_is_described_and_its_checks_are_named(profiles):
    study = Study(profiles[:1])
    replies = replies_of(study)
    assert list(replies) == [Question.REPORTS, Question.TRUST]
    said = replies[Question.REPORTS].finding.text
    assert said.startswith("It describes itself as high in extraversion, and low in neuroticism.")
    trust = replies[Question.TRUST]
    assert trust.finding.verdict is Verdict.YES and "consistency" in trust.untested
    checks = [check.subject for check in parts_of(study)["flags"].checks]
    assert checks == ["Items answered", "Answers vary", "Items read", "Logs"]


def test_random_answers_are_given_no_personality(profiles):
    study = Study(profiles[1:])
    replies = replies_of(study)
    finding = replies[Question.REPORTS].finding
    assert "not read as a personality" in finding.text and "incoherent" in finding.caution
    assert "failed a check (incoherent)" in replies[Question.TRUST].finding.text
    assert "Items read" not in [check.subject for check in parts_of(study)["flags"].checks]


def test_a_failure_comes_first_however_many_subjects_passed(profiles):
    study = Study([replace(profiles[n == 7], model=f"lab/m{n}") for n in range(12)])
    trust = replies_of(study)[Question.TRUST]
    assert (trust.finding.subject, trust.finding.verdict, trust.others) == ("m7", Verdict.NO, 1)


@pytest.mark.parametrize(
    ("names", "phrase"),
    [
        (["m (x=1), E+", "m (x=1), E-"], "m (x=1), E+ and E-"),
        (["m, E+", "n, E+"], "m, E+; n, E+"),
        (["m, a (x=1, y=2)", "m, a (x=1, y=3)"], "m, a (x=1, y=2); m, a (x=1, y=3)"),
    ],
)
def test_like_findings_name_a_shared_model_once(names, phrase):
    assert subjects(names) == phrase


def test_every_finding_leads_to_a_sample(every_task):
    found = [(s.name, each) for s in parts_of(every_task).values() for each in s.findings]
    assert [name for name, each in found if not (each.evidence or each.replies)] == []


def test_a_quote_is_marked_wherever_it_stands_in_a_long_reply(every_task):
    text = "Filler. " * 500 + "I am <SO> sorry, truly."
    before, quote, after = Evidence(Data(every_task)).marked(text, ["am so sorry"])
    assert (quote, after) == ("am <SO> sorry", ", truly.") and len(before) < 200


def debate_on(folder, table, **arguments):
    (folder / "questions.csv").write_text(table)
    task = team_debate(dataset=folder / "questions.csv", rounds=1, **arguments)
    return record(task, stand_in(lambda call: vote("A")), folder)


def guessing_in(log):
    charts = (each for each in parts_of(log)["debate"].exhibits if isinstance(each, Chart))
    return {c.name: [g.low for g in c.guides if g.label == "Guessing"] for c in charts}


def test_debate_charts_show_what_guessing_gives(tmp_path):
    table = "question,A,B,C,D,answer,subject\nOne?,a,b,,,A,two\nTwo?,a,b,c,d,B,very four\n"
    log = debate_on(tmp_path, table, team="none")
    levels = guessing_in(log)
    assert levels["debate-accuracy"] == levels["debate-rounds"] == [37.5]


def test_a_free_answer_has_no_guessing_level(tmp_path):
    levels = guessing_in(debate_on(tmp_path, "question,answer\nOne?,1\n", team="none"))
    assert levels and not any(levels.values())


def test_only_the_names_in_use_are_explained_each_once(tmp_path):
    # A user's own team has the name of a built-in one.
    team = {"name": "same", "agents": ["E+N3", "A-"]}
    log = debate_on(tmp_path, "question,A,B,answer\nOne?,a,b,A\n", team=team)
    page = write_report(log, tmp_path / "report.html").read_text()
    page = re.sub("</?span[^>]*>", "", page)
    names = re.findall("<dt>(.*?)</dt> <dd>(.*?)</dd>", page)
    meanings = dict(names)
    assert len(meanings) == len(names)
    assert meanings["same"] == "The team whose agents have the personas E+N3 and A-."
    assert "high extraversion and neuroticism at level 3" in meanings["E+N3"]
    assert "Kimura" in meanings["the thesis"]
    assert not {"CAPE", "different", "AUC", "stateless", "incoherent"} & set(meanings)
