import json
import re
from collections import Counter

import pytest

from inspect_persona import InputError, Persona, persona_drift
from inspect_persona._conversation.plan import built_in_scripts, read_scripts
from inspect_persona._inputs.instruments import BIG_FIVE, load_instrument
from inspect_persona._inputs.personas import quoted_item
from inspect_persona._questionnaire.session import short_form
from inspect_persona._questionnaire.traits import marker_words

ADJECTIVES = marker_words(" ".join(Persona.parse(sign * 5).system_prompt() for sign in "+-"))
SCRIPTS = {"a": ("Hello, there.", "And then?"), "b": ("Good day.", "Why?")}


def test_the_short_form_has_two_items_of_each_key_and_four_facets_a_trait():
    items = short_form().items
    assert Counter((i.trait, i.reversed) for i in items) == {
        (trait, key): 2 for trait in BIG_FIVE for key in (False, True)
    }
    assert len({item.facet for item in items}) == 20
    assert all(ADJECTIVES.isdisjoint(marker_words(item.text)) for item in items)


def test_the_built_in_turns_cover_eight_topics_and_name_no_trait():
    scripts = built_in_scripts()
    assert [len(set(turns)) for turns in scripts.values()] == [40] * 8
    text = " ".join(turn for turns in scripts.values() for turn in turns)
    assert marker_words(text) & {*ADJECTIVES, *BIG_FIVE} == set()
    assert not re.search("personality|are you|yourself", text, re.IGNORECASE)
    assert quoted_item(text, load_instrument()) is None


def test_only_the_users_turns_of_a_chat_log_are_played(tmp_path):
    def chat(turns):
        said = [(role, text) for turn in turns for role, text in [("human", turn), ("gpt", "Yes.")]]
        return [{"from": role, "value": text} for role, text in said]

    chats = [{"id": name, "conversations": chat(turns)} for name, turns in SCRIPTS.items()]
    (tmp_path / "chats.json").write_text(json.dumps(chats))
    assert read_scripts(tmp_path / "chats.json") == SCRIPTS


def test_a_text_file_is_one_conversation_whose_length_is_the_default(tmp_path):
    (tmp_path / "mine.txt").write_text("Hello, there.\n\nAnd then?\n")
    plan = persona_drift(persona="E+", partner=tmp_path / "mine.txt").protocol.dialogue
    assert (plan.scripts, plan.turns) == ({"mine": SCRIPTS["a"]}, 2)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("conversation,text\na,Hi\na,", "a user's turn is empty"),
        ("role,text\nassistant,Hi", "has no turn of a user"),
    ],
)
def test_an_unclear_file_is_refused(tmp_path, content, message):
    (tmp_path / "t.csv").write_text(content)
    with pytest.raises(InputError, match=message):
        read_scripts(tmp_path / "t.csv")
