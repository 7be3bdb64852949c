"""The answers that a report opens with, its checks, and the names that it explains."""

import re
from dataclasses import replace

import pytest
from support.reports import parts_of, record
from support.respondents import at_random, described_profile, made_up_instrument, steady, vote
from support.stand_in import stand_in

from inspect_persona import behaviour, big_five, team_debate
from inspect_persona._behaviour.inputs import load_dilemmas
from inspect_persona._logs.reading import Study
from inspect_persona._render.parts import Question
from inspect_persona._results.charts import Chart
from inspect_persona.analysis import read_study
from inspect_persona.report import write_report
from inspect_persona.report._answers import opening

pytestmark = pytest.mark.filterwarnings("ignore::inspect_persona.analysis.AnalysisWarning")

FORTY = made_up_instrument()
DILEMMAS = {item.text: item for item in load_dilemmas(None).items}


def replies_of(logs):
    return {Question(each.question): each for each in opening(list(parts_of(logs).values()))}


def texts(reply):
    return [line.text for line in reply.lines]


@pytest.mark.parametrize(
    ("side", "expected"),
    [(0, "showed as asked"), (1, "moved the wrong way"), (None, "did not detectably show")],
)
def test_a_persona_in_words_and_in_choices(tmp_path, side, expected):
    reports = steady(FORTY, described_profile)

    def reply(call):
        if "Statement:" in call.last:
            return reports(call)
        if side is None or "extraverted" not in call.system:
            return "A"
        action = DILEMMAS[call.last.splitlines()[0]].options[side].text
        return re.search(rf"^(\w)\. {re.escape(action)}$", call.last, re.MULTILINE)[1]

    dilemmas = tmp_path / "dilemmas.csv"
    own = [item for item in DILEMMAS.values() if item.trait == "extraversion"]
    rows = ("\t".join([each.text, each.trait, *(o.text for o in each.options)]) for each in own)
    dilemmas.write_text("\n".join(["text\ttrait\thigh\tlow", *rows]))
    methods = "questionnaire,choices"
    task = behaviour(personas="E+", methods=methods, instrument=FORTY, dilemmas=dilemmas)
    parts = parts_of(record(task, stand_in(reply), tmp_path))
    shows, trust = opening(list(parts.values()))
    assert (shows.question, trust.question) == (Question.SHOWS.value, Question.TRUST.value)
    assert texts(shows) == [
        f"In words, extraversion showed as asked. In choices, extraversion {expected}."
    ]
    assert "persona_drift" in shows.gap and "behaviour" not in shows.gap
    assert "consistency" in trust.gap
    # The control picks the first action every time, whichever it is.
    is_flagged = any("The choices are flagged one_answer" in f.text for f in parts["flags"].flags)
    assert is_flagged == ("choices are flagged" in shows.lines[0].caution)
    assert is_flagged or side is not None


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
    (said,) = texts(replies[Question.REPORTS])
    assert said.startswith("It describes itself as high in extraversion, and low in neuroticism.")
    assert "passed every check" in texts(replies[Question.TRUST])[0]
    checks = [check.subject for check in parts_of(study)["flags"].checks]
    assert checks == ["Items answered", "Answers vary", "Items read", "Logs"]


def test_random_answers_are_given_no_personality(profiles):
    study = Study(profiles[1:])
    replies = replies_of(study)
    (line,) = replies[Question.REPORTS].lines
    assert "not read as a personality" in line.text and "incoherent" in line.caution
    assert "failed a check (incoherent)" in texts(replies[Question.TRUST])[0]
    assert "Items read" not in [check.subject for check in parts_of(study)["flags"].checks]


def test_many_subjects_are_counted_and_their_flags_stay_in_view(profiles, monkeypatch):
    monkeypatch.setattr("inspect_persona.report._answers._MAX_LINES", 3)
    study = Study([replace(profiles[n < 3], model=f"lab/m{n}") for n in range(12)])
    line = replies_of(study)[Question.REPORTS].lines[0]
    assert line.text == (
        "Of 12 profiles: 9 scored high in extraversion; 9 scored low in neuroticism; 3 failed a "
        "check."
    )
    assert line.caution == "3 of the 12 must be read with flags"


def test_each_question_is_answered_in_few_lines_with_every_task(every_task):
    replies = replies_of(every_task)
    assert list(replies) == list(Question)
    assert sum(len(reply.lines) for reply in replies.values()) <= 12
    assert "behaviour" in replies[Question.SHOWS].gap and not replies[Question.TRUST].gap
    assert "no detectable difference in accuracy" in texts(replies[Question.TEAMS])[0]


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
    assert guessing_in(log) == {
        **{f"debate-{name}": [37.5] for name in ("accuracy", "tokens", "rounds")},
        "debate-subjects": [50, 25],
    }
    assert "where guessing gives 37.5%" in texts(replies_of(log)[Question.TEAMS])[0]


def test_a_free_answer_has_no_guessing_level(tmp_path):
    levels = guessing_in(debate_on(tmp_path, "question,answer\nOne?,1\n", team="none"))
    assert levels and not any(levels.values())


def test_only_the_names_in_use_are_explained_each_once(tmp_path, monkeypatch):
    monkeypatch.setattr("inspect_persona.report._page.render", lambda *_: b"")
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
