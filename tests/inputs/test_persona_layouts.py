import base64
import json
from pathlib import Path

import pytest
from PIL import Image
from PIL.PngImagePlugin import PngInfo
from support.stand_in import run, stand_in

from inspect_persona import InputError, Persona, big_five
from inspect_persona._inputs.instruments import Instrument, Item
from inspect_persona._inputs.personas import load_personas, load_team
from inspect_persona.analysis import profiles_df

CASES = Path(__file__).parents[1] / "cases" / "personas"
PEOPLE = [
    "A retired ferry pilot who collects tide tables",
    "A night baker who distrusts recipes",
    "A school librarian who runs a chess club",
]
CARD = {"name": "Wren", "description": "{{char}} keeps bees.", "first_mes": "Come in."}


@pytest.mark.parametrize("name", ["card_v1.json", "card_v2.json", "card_v3.json", "card.png"])
def test_every_version_of_a_card_gives_the_same_prompt(name):
    assert Persona.parse(CASES / name) == Persona(
        name="Wren",
        prompt="You are Wren. Stay in character.\n\n"
        "Wren keeps a lighthouse and greets User gruffly.\n\n"
        "Your personality: gruff, loyal\n\nThe scene: A wet evening.",
    )


def test_a_card_sends_what_describes_its_character_and_nothing_else(write):
    lore = [{"constant": True, "content": "Bees sting."}, {"keys": ["x"], "content": "secret"}]
    data = CARD | {
        "nickname": "Wrennie",
        "system_prompt": "{{original}} Be brief with <USER>. {{// secret, {{user}} }}",
        "personality": "{{random:dry,wet}} \N{HONEYBEE}",
        "mes_example": "<START>\n{{Char}}: Hm.",
        "post_history_instructions": "No lists.",
        "creator_notes": "secret",
        "character_book": {"entries": lore},
    }
    card = {"spec": "chara_card_v3", "description": "secret", "data": data}
    assert Persona.parse(write("c.json", json.dumps(card, indent="\t"))).prompt.split("\n\n") == [
        "You are Wren. Stay in character.",
        "Be brief with User.",
        "Wrennie keeps bees.",
        "Your personality: dry \N{HONEYBEE}",
        "Bees sting.",
        "Examples of how you talk:\nWrennie: Hm.",
        "No lists.",
    ]


def test_an_image_gives_its_newest_card_or_says_that_it_has_none(tmp_path):
    chunks = PngInfo()
    for key, name in (("chara", "Old"), ("ccv3", "New")):
        chunks.add_text(key, base64.b64encode(json.dumps(CARD | {"name": name}).encode()).decode())
    Image.new("L", (1, 1)).save(tmp_path / "card.png", pnginfo=chunks)
    assert Persona.parse(tmp_path / "card.png").name == "New"
    Image.new("L", (1, 1)).save(tmp_path / "bare.png")
    with pytest.raises(InputError, match="holds no character card"):
        Persona.parse(tmp_path / "bare.png")


@pytest.mark.parametrize("name", ["personahub.jsonl", "crew_agents.yaml"])
def test_a_published_list_is_a_team_and_a_list_of_personas(name):
    team = load_team(CASES / name)
    assert all(words in p.prompt for words, p in zip(PEOPLE, team.personas, strict=True))
    assert {agent.role for agent in team.agents} == {None}
    assert load_personas(CASES / name) == team.personas
    with pytest.raises(InputError, match="holds several personas"):
        Persona.parse(CASES / name)


def test_personachat_gives_each_persona_once_in_any_of_its_files(write):
    one = json.loads((CASES / "personachat.json").read_text())
    prompt = Persona.parse(CASES / "personachat.json").prompt
    assert "\ni mend nets .\ni have two geese .\n" in prompt and "hi there" not in prompt
    again, other = {"personality": one["personality"][::-1]}, {"personality": ["i sing ."]}
    lines = "1 your persona: i mend nets .\n2 your persona: i have two geese .\n3 hello .\thi .\n"
    for path in (
        write("all.json", json.dumps({"train": [one, again], "valid": [other]})),
        write("train.txt", lines * 2 + "1 your persona: i sing .\n"),
    ):
        first, second = load_personas(path)
        assert first.prompt == prompt and "i sing ." in second.prompt


@pytest.mark.parametrize("suffix", ["csv", "json", "parquet"])
def test_three_hundred_rows_are_three_hundred_personas(suffix, write):
    rows = [[f"Ann {n % 299}", f"A baker of {n} loaves", "Oslo", 1 + n / 40] for n in range(300)]
    personas = load_personas(write(f"p.{suffix}", [["Name", "Persona", "City", "E"], *rows]))
    assert [p.name for p in personas] == [*(row[0] for row in rows[:299]), "Ann 0 (2)"]
    assert [p.extraversion for p in personas] == pytest.approx([row[3] for row in rows])
    assert (
        personas[7].prompt == "You are this person:\nAnn 7: A baker of 7 loaves\nStay in character."
    )


def test_a_table_of_personas_gives_a_row_for_each_and_few_metrics(write):
    table = write(
        "p.csv", [["persona", "E"], *([f"A baker of {n} loaves", 6.5] for n in range(20))]
    )
    one_item = Instrument("one", (Item(1, "I hum.", "extraversion"),))
    log = run(big_five(persona=str(table), instrument=one_item), stand_in(lambda _: "A"))
    rows = profiles_df(log)
    assert (len(rows), rows.persona.nunique(), set(rows.level)) == (20, 20, {6.5})
    assert sum(len(score.metrics) for score in log.results.scores) < 20


def test_a_folder_holds_a_persona_in_each_file(write):
    write("cast/README.md", "About these.")
    write("cast/.hidden.txt", "No.")
    write("cast/b.md", "Agents:\nYou are terse.")
    write("cast/c.json", json.dumps(CARD))
    folder = write("cast/a.yaml", "E: 9").parent
    assert [p.name for p in load_personas([str(folder), "none"])] == ["a", "b", "Wren", "none"]
    assert len(load_team(folder).agents) == 3


def test_a_level_may_be_a_fraction_or_on_another_scale():
    persona = Persona.parse({"E": "6,6", "N": 4.8, "O": 8.0})
    assert (persona.name, Persona.parse(persona.name)) == ("E6.6O+N4.8", persona)
    assert persona.system_prompt() == Persona.parse("E7O8N4").system_prompt()
    for top, scores in {1: (0.75, 0), 5: (4, 1), 100: (75, 0)}.items():
        assert Persona.parse({"E": scores[0], "N": scores[1], "out_of": top}).name == "E7N1"


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("p.csv", "E,C,A,O,N\n4.5,3,2,5,1", "no trait is above 5"),
        ("p.csv", "E,C,A,O,N\n4,3,2,5,1\n2,5,4,3,3", "no trait is above 5"),
        ("p.yaml", "{E: 4.5, C: 4.2, A: 2, O: 3.9, N: 1}", "no trait is above 4.5"),
        ("p.csv", "name,age,E\nAl,7,8", 'unknown key "age"'),
        ("p.csv", "name,E\nAnn,0.8", "row 2: extraversion is '0.8'.*out_of"),
        ("p.csv", "persona\nE+\ncritic.txt", "row 3: .*neither a profile nor a file"),
        ("p.csv", "persona,openess\nA night baker,2", 'row 2: unknown key "openess"'),
        ("p.json", '{"name": "Wren", "first_mes": "Hi."}', "describes nobody"),
        ("p.csv", "name,E,O\n,-,-\nAnn,8,2", "row 2: this looks like a rule"),
        ("p.png", "no image", "not a readable card"),
        ("p.yaml", "prompt: " + "[" * 500 + "]" * 500, "nested too deeply"),
        ("p.yaml", "agents: &a [*a]", "nested too deeply"),
        ("p.json", '{"agents": ' + "[" * 500 + "]" * 500 + "}", "nested too deeply"),
        ("p.json", "[" * 500 + "]" * 500, "nested too deeply"),
    ],
    ids=lambda value: value[:20],
)
def test_a_file_of_personas_that_cannot_be_read_names_the_cause(name, content, message, write):
    for load in (load_personas, load_team):
        with pytest.raises(InputError, match=message):
            load(write(name, content))


def test_a_backstory_is_kept_and_a_setting_is_no_trait(write):
    table = write("p.csv", "name,persona,backstory,temperature\nAl,warm and shy,Grew up at sea.,1")
    (persona,) = load_personas(table)
    assert "warm and shy\nGrew up at sea." in persona.prompt and not persona.levels
