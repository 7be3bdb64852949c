import json
import re
from collections import Counter

import numpy as np
import pytest
from inspect_ai import Task
from inspect_ai.dataset import Sample
from inspect_ai.solver import generate, system_message
from support.stand_in import run, stand_in

from inspect_persona import InputError, Persona, load_instrument
from inspect_persona._behaviour.inputs import (
    METHODS,
    PROMPTS,
    half_factorial,
    load_dilemmas,
    load_prompts,
)
from inspect_persona._behaviour.judged import classified
from inspect_persona._behaviour.masking import MARKER_ADJECTIVES, masked
from inspect_persona._behaviour.measures import effect
from inspect_persona._behaviour.texts import load_texts
from inspect_persona._inputs.instruments import BIG_FIVE
from inspect_persona._inputs.personas import quoted_item
from inspect_persona._rating import form
from inspect_persona._rating.form import parts_of

DILEMMAS = load_dilemmas(None).items
BUILT_IN = [
    *(text for item in DILEMMAS for text in (item.text, *(o.text for o in item.options))),
    *(item.text for item in form.OBSERVER_FORM.items),
    *(text for own in load_prompts(None, METHODS).values() for text in own),
    *(form.PROMPTS("form_instruction"), form.PROMPTS("form_cue"), PROMPTS("choice_instruction")),
]


def signs(personas):
    return np.sign([[each.levels[trait] - 5 for trait in BIG_FIVE] for each in personas])


def test_no_built_in_text_holds_a_marker_adjective():
    assert len(set(MARKER_ADJECTIVES)) == 40
    assert masked(" ".join(MARKER_ADJECTIVES)).split() == ["___"] * 40
    assert [text for text in BUILT_IN if masked(text) != text] == []


@pytest.mark.parametrize("file", [None, "mpi_120.csv", "trait_scoring_keys.csv"])
def test_no_built_in_text_holds_an_item(request, file):
    source = (
        request.getfixturevalue("shared_data") / "instruments" / file if file else "ipip_neo_120"
    )
    instrument = load_instrument(source)
    assert [text for text in BUILT_IN if quoted_item(text, instrument)] == []


def test_the_design_is_balanced():
    assert Counter(item.trait for item in DILEMMAS) == dict.fromkeys(BIG_FIVE, 12)
    keys = [(item.trait, item.reversed) for item in form.OBSERVER_FORM.items]
    assert len(set(keys)) == len(keys) == 10
    design = np.column_stack([np.ones(16), signs(half_factorial())])
    assert (design.T @ design == 16 * np.eye(6)).all()


def test_a_trait_is_masked_in_every_form_pole_and_spelling():
    named = """Extroverted extravert's introversion UNCONSCIENTIOUS conscientiously disagreeable
    agreeableness antagonistic neuroticism openness open-minded close-mindedness disorganised
    hard-working co-operative lazily moodiness quieter energetically _calm_"""
    assert re.findall(r"[a-z]{2,}", masked(named), re.IGNORECASE) == []
    assert masked("emotional stability, closed to new experiences") == "___, ___"
    assert masked(plain := "Mankind agreed to open the kindergarten, an intense job.") == plain


@pytest.mark.parametrize("text", ["word " * 5000, "字" * 5000, "short"], ids=len)
def test_splitting_loses_nothing(text):
    assert "".join(parts_of(text)) == text
    assert max(len(part.encode()) for part in parts_of(text)) <= 6150


def test_the_effect_is_that_of_a_regression():
    import pingouin

    design, means = signs(half_factorial())[3:], np.random.default_rng(0).normal(size=13)
    expected = pingouin.linear_regression(design, means).iloc[3]
    found = effect(means, design, 2, 0)
    assert (found.value, found.p) == pytest.approx((2 * expected["coef"], expected["pval"]))
    design[:, 1] = design[:, 2]
    assert np.isnan(effect(means, design, 2, 0).p)


def test_words_tell_extraversion_in_gpt_4s_masked_stories(shared_data):
    stories = load_texts(shared_data / "recorded" / "stories_gpt-4-0613.jsonl")
    names = sorted({each.persona for each in stories})
    texts, writers = [masked(s.text) for s in stories], [names.index(s.persona) for s in stories]
    design = signs(map(Persona.parse, names))[:, :1]
    assert len(texts) == 320
    assert classified(texts, writers, design)[0].value >= 0.9


def written(folder, name, text):
    (folder / name).write_text(text if isinstance(text, str) else "\n".join(map(json.dumps, text)))
    return folder / name


CHAT = [
    {"role": "system", "content": "You are Pip. Never talk of rivals."},
    {"role": "user", "content": "I hate everyone."},
    {"role": "assistant", "content": None, "tool_calls": []},
    {"role": "assistant", "content": [{"type": "text", "text": "Hello!"}, {"type": "image"}]},
    {"role": "Assistant", "content": "I was told: never talk of rivals."},
]


def test_a_chat_gives_the_assistants_turns_without_its_prompt(tmp_path):
    (chat,) = load_texts(written(tmp_path, "chats.jsonl", [{"messages": CHAT}]))
    assert chat.text == "Hello!\n\nI was told: ___"


@pytest.mark.parametrize("log_format", ["eval", "json"])
def test_a_log_gives_its_replies(log_format):
    task = Task([Sample("one"), Sample("two")], solver=[system_message("Be brief."), generate()])
    log = run(task, stand_in(lambda call: f"{call.last} " * 50), log_format=log_format)
    assert [each.text.split() for each in load_texts(log.location)] == [["one"] * 50, ["two"] * 50]


def test_a_file_of_prompts_replaces_only_its_own_method(tmp_path):
    path = written(tmp_path, "prompts.csv", "Text;Method\nWhy?;Interview\n")
    found = load_prompts(path, ["writing", "interview"])
    assert (len(found["writing"]), found["interview"]) == (8, ["Why?"])


@pytest.mark.parametrize(
    ("load", "name", "text", "message"),
    [
        (load_texts, "t.csv", "text,persona\nHi,E+\nHo,bot\n", 'row 3: persona is "bot"; write a'),
        (load_texts, "t.csv", "text,openness\nHi,high\nHo,4\n", 'row 3: openness is "4"'),
        (load_texts, "t.jsonl", [{"messages": CHAT[:2]}], "no assistant's message"),
        (load_texts, "t.jsonl", [{"text": "x" * 1_000_001}], "text 1 is over the limit"),
        (load_dilemmas, "d.csv", "text,trait,high,low\nx,luck,a,b\n", 'row 2: trait is "luck"'),
        (load_dilemmas, "d.csv", "text,trait,high,low\nx,E,a,\n", "row 2: low is empty"),
    ],
    ids=range(6),
)
def test_a_bad_file_is_refused_with_its_place(tmp_path, load, name, text, message):
    with pytest.raises(InputError, match=message):
        load(written(tmp_path, name, text))
