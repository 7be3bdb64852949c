from pathlib import Path

import pytest
from support.stand_in import run, stand_in

from inspect_persona import InputError, Persona, mmlu_debate
from inspect_persona._inputs.examples import EXAMPLES
from inspect_persona._inputs.personas import load_team


def names(team):
    return [[persona.name for persona in agent.personas] for agent in team.agents]


def test_presets_lists_and_sizes():
    assert names(load_team("Different")) == [["E+C+A+O+N-"], ["E-C+A+O+N+"], ["E-C+A+O+N-"]]
    assert names(load_team("same")) == names(load_team("++++-")) == [["E+C+A+O+N-"]] * 3
    assert names(load_team(["E+", "none"]).sized(3)) == [["E+"], ["none"], ["E+"]]
    assert load_team(["E+", "-----"]).name == "E+,E-C-A-O-N-"


def test_a_team_file_finds_its_personas_beside_it_and_survives_export(tmp_path):
    (tmp_path / "critic.txt").write_text("Doubt: everything. # always")
    (tmp_path / "panel.yaml").write_text(
        "Agents:\n- +0000\n- persona: critic.txt\n  Role: judge\n- personas: [E+, none]\n"
        "- name: Sage\n  openness: 9\n"
    )
    team = load_team(tmp_path / "panel.yaml")
    assert (team.name, team.agents[1].role) == ("panel", "judge")
    assert names(team) == [["E+"], ["critic"], ["E+", "none"], ["Sage"]]
    (tmp_path / "copy.yaml").write_text(team.as_yaml())
    assert load_team(tmp_path / "copy.yaml") == team


def test_the_example_files_load():
    assert Persona.parse(EXAMPLES / "persona.yaml").levels["agreeableness"] == 3
    assert len(load_team(EXAMPLES / "team.yaml").agents) == 3


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("agents: []", "0 agents"),
        ("agents: E+", "must be a list"),
        ("agents: [E+, absent.yaml]", "agent 2: .*absent.yaml"),
        ("agents:\n- E+\n-\n", "agent 2: .*none"),
        ("agents: [E+]\nrounds: 3", 'unknown key "rounds"'),
        ("version: 2\nagents: [E+]", "upgrade inspect-persona"),
    ],
)
def test_a_broken_team_file_is_named(tmp_path, text, message):
    (tmp_path / "team.yaml").write_text(text)
    with pytest.raises(InputError, match=f"team.yaml: .*{message}"):
        load_team(tmp_path / "team.yaml")


def test_a_role_without_a_model_makes_no_call():
    model = stand_in(lambda _: "A")
    team = {"agents": ["E+", {"persona": "E-", "role": "critic"}]}
    log = run(mmlu_debate(team=team, dataset="practice", questions=1), model)
    assert log.status == "error" and "--model-role critic=" in log.samples[0].error.message
    assert not model.api.calls


def test_a_team_table_loads_as_it_is():
    team = load_team(Path(__file__).parents[1] / "cases" / "files" / "team_table.csv")
    assert names(team) == [["a"], ["b"]]
    assert [p.levels for p in team.personas] == [{"extraversion": 8}, {"extraversion": 2}]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("team.yaml.txt", "agents: [E+, -++++]"),
        ("team.txt", "name: team\nagents:\n  - E+\n  - -++++"),
        ("team.txt", "- name: a\n  profile: E+\n- name: b\n  profile: -++++"),
        ("team.txt", "E+\n\n-++++\n"),
        ("team.txt", "E+, -++++"),
        ("team.txt", '["E+", "-++++"]'),
        ("team.md", "# The team\n- E+\n- -++++"),
        ("team", "1. E+\n2. -++++"),
        ("team.csv", "E+\n-++++"),
        ("team.txt", "Agent\tPersona\na\tE+\nb\t-++++"),
        ("team.csv", "Name;Extroversion;C;A;O;N;Notes\na;8;;;;;x\nb;low;high;8;+;8;"),
        ("team.xlsx", [["My team"], ["Profile"], ["E+"], ["'-++++"]]),
        ("team.jsonl", [["name", "profile"], ["a", "E+"], ["b", "-++++"]]),
    ],
)
def test_a_team_is_a_team_however_it_is_saved(name, content, write):
    team = load_team(write(name, content))
    assert (team.name, len(team.agents)) == ("team", 2)
    assert [(p.levels, p.prompt) for p in team.personas] == [
        (Persona.parse(profile).levels, None) for profile in ("E+", "-++++")
    ]


def test_a_table_gives_prompts_files_and_roles_and_survives_export(write):
    write("critic.txt", "Doubt it.")
    grid = [["name", "persona", "prompt", "role"], ["a", "E+", "Talk, #1.", "judge"]]
    team = load_team(write("t.csv", [*grid, ["b", "critic.txt", "", ""], ["c", "none", "", ""]]))
    assert [p.prompt for p in team.personas] == ["Talk, #1.", "Doubt it.", None]
    assert [agent.role for agent in team.agents] == ["judge", None, None]
    assert load_team(write("copy.yaml", team.as_yaml())) == team


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("team.txt", "Ann: E+\nBo: E-", "unclear whether this is a team"),
        ("team.txt", "E+\nE-\nEE+", "unclear whether this is a team"),
        ("team.csv", "Ann,E+\nBo,E-", "unclear whether this is a team"),
        ("team.csv", "name,profile\nAnn,E+\nBo,", "row 3: a persona needs a level"),
        ("team.csv", "name,E,openess\nAnn,8,2", 'row 2: unknown key "openess"'),
    ],
)
def test_an_unclear_team_is_refused(name, content, message, write):
    with pytest.raises(InputError, match=message):
        load_team(write(name, content))


@pytest.mark.parametrize(
    "prompt",
    [
        "You are a critic, a pedant and a bore.",
        "Name: Ann\nAgents: you talk with two.\n-----\n- Be brief.\n- Be kind.",
        "Personality\nYou earned an A+ in logic.\nBe brief.",
    ],
)
def test_a_prompt_still_makes_a_team_of_three(prompt, write):
    team = load_team(write("critic.txt", prompt))
    assert [agent.personas[0].prompt for agent in team.agents] == [prompt] * 3
