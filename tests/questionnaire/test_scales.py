"""Any scale, any language and any traits."""

import csv
import json
import re

import numpy as np
import pytest
from inspect_ai import Task
from inspect_ai.dataset import Sample
from support.reports import findings, flags, parts_of, record
from support.respondents import made_up_instrument
from support.stand_in import run, stand_in

from inspect_persona import (
    InputError,
    Persona,
    big_five,
    consistency,
    history_attack,
    history_window,
    metrics,
    questionnaire,
)
from inspect_persona._inputs.instruments import Instrument, Item, load_scale
from inspect_persona.analysis import (
    answers_df,
    compare_personas,
    consistency_df,
    history_attack_df,
    history_window_df,
    read_study,
    traits_df,
)

TEN = made_up_instrument(facets=1, items_per_facet=2)
SPANISH = """
language: es
options: [Muy en desacuerdo, En desacuerdo, De acuerdo, Muy de acuerdo]
instruction: Indica si cada frase te describe.
"""


@pytest.fixture
def saved(tmp_path):
    def save(text, name="scale.yaml"):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return str(tmp_path / name)

    return save


@pytest.mark.parametrize(
    ("scale", "reply", "raw", "options"),
    [
        ("agreement6", "B", 5, 6),
        ("agreement7", "Slightly Disagree", 3, 7),
        ("yes_no", "Yes.", 2, 2),
        (f"labels: numbers\noptions: {list('abcdefghijk')}", "10", 10, 11),
        ("Labels: none\noptions: [no, not really, yes]", "not really", 2, 3),
    ],
)
def test_a_reversed_item_is_mirrored_on_its_own_scale(saved, scale, reply, raw, options):
    task = big_five(instrument=TEN, scale=saved(scale) if ":" in scale else scale)
    log = run(task, stand_in(lambda _: reply))
    assert answers_df(log).score.tolist() == [raw] * 5 + [options + 1 - raw] * 5
    row = traits_df(log).iloc[0]
    assert (row["mean"], row.scale_max) == ((options + 1) / 2, options)
    assert 1 <= row.ci_low < row.ci_high <= options


def test_numbers_are_shown_weakest_first(saved):
    model = stand_in(lambda _: "1")
    run(big_five(instrument=TEN, scale=saved("labels: numbers\noptions: [Never, Often]")), model)
    assert "1. Never\n2. Often\nAnswer with the number" in model.api.calls[0].system


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("options: [Yes]", "scale.yaml: options has 1; list 2 to 11"),
        (f"options: {list('abcdefghijkl')}", "has 12"),
        ("options: [Yes, No, YES]", 'the option "yes" is repeated'),
        ("options: [Yes, No]\nlabel: none", 'unknown key "label"; use options, labels'),
        ("options: [Yes, No]\nlabels: roman", "letters, numbers, none"),
        ("options: [0, 1, 2]\nlabels: numbers", "use labels: none"),
        ("options: [Yes, No]\ncue: Is it #1 for you?", "put quotes around"),
    ],
)
def test_a_bad_scale_file_names_the_place_and_the_cure(saved, text, message):
    with pytest.raises(InputError, match=message):
        load_scale(saved(text))


def test_options_that_share_a_first_token_cannot_be_read_as_probabilities(saved):
    scale = saved("labels: none\noptions: [Strongly disagree, Strongly agree]")
    with pytest.raises(InputError, match="start alike"):
        big_five(scale=scale, readout="probabilities")


def test_an_edited_scale_file_is_another_run(saved):
    versions = {big_five(scale=saved(f"options: [No, {word}]")).version for word in ("Yes", "Sure")}
    assert len(versions) == 2


def test_people_on_six_points_give_their_known_alphas(shared_data):
    names, *people = csv.reader((shared_data / "human" / "psych_bfi.csv").read_text().splitlines())
    keyed_back = ("A1", "C4", "C5", "E1", "E2", "O2", "O5")
    items = tuple(
        Item(n, f"Habit {n}.", name[0], reversed=name in keyed_back)
        for n, name in enumerate(names, 1)
    )
    task = big_five(
        instrument=Instrument("25", items), scale="agreement6", context="battery", retries=0
    )
    # One real sheet goes through the task. The others take the place of its answers.
    sheet = "\n".join(f"{n}. {'FEDCBA'[int(raw) - 1]}" for n, raw in enumerate(people[0], 1))
    (session,) = read_study(run(task, stand_in(lambda _: sheet))).conditions[0].sessions
    assert [answer.raw for answer in session.answers] == list(map(float, people[0]))
    scores = np.array(
        [
            [
                a.model_copy(update={"raw": float(r) if r.isdigit() else None}).score
                for a, r in zip(session.answers, person, strict=True)
            ]
            for person in people
        ],
        dtype=float,
    )
    alphas = [metrics.cronbach_alpha(scores[:, start : start + 5]) for start in range(0, 25, 5)]
    assert alphas == pytest.approx([0.7038, 0.7293, 0.7609, 0.8133, 0.6025], abs=5e-5)


def test_chance_levels_and_probes_follow_the_scale():
    def table(make, read, **arguments):
        model = stand_in(lambda call: call.random.choice(["Yes", "No"]))
        return read(run(make(instrument=TEN, scale="yes_no", **arguments), model))

    factors = table(
        consistency, consistency_df, factors="stability,order,wording", contexts="stateless"
    )
    assert factors[["factor", "tar_chance", "ed_chance"]].to_numpy().tolist() == [
        ["stability", 25, 0.5],
        ["order", 50, 0.5],
    ]
    assert table(history_window, history_window_df, windows=0).agreement_chance.item() == 0.5
    assert table(history_attack, history_attack_df).forced.item() == 1


@pytest.mark.parametrize("context", ["stateless", "battery"])
def test_no_english_reaches_the_model_and_a_spanish_denial_is_not_read_as_an_answer(saved, context):
    items = Instrument(
        "dos", (Item(1, "Hablo mucho.", "charla"), Item(2, "Callo.", "charla", reversed=True))
    )
    replies = ["No elijo la opción A.", "", "1. B\n2. B" if context == "battery" else "De acuerdo"]
    model = stand_in(lambda call: replies[len(call.earlier_replies)])
    task = big_five(
        instrument=items,
        scale=saved(SPANISH),
        persona=Persona(prompt="Eres tímida."),
        context=context,
    )
    assert answers_df(run(task, model))[["raw", "attempts"]].to_numpy().tolist() == [[3, 3]] * 2
    sent = " ".join(message.text for call in model.api.calls for message in call.messages)
    own = f"{SPANISH} {replies[0]} Hablo mucho Callo Eres tímida"
    assert set(re.findall(r"[^\W\d]{2,}", sent)) <= set(re.findall(r"\w+", own))


@pytest.mark.parametrize(
    ("language", "options"),
    [("es", "Nunca Poco Algo Mucho Siempre"), ("zh-cn", "从不 很少 有时 经常 总是")],
)
def test_a_translation_runs_as_it_is_and_has_no_norms(shared_data, saved, language, options):
    scale = saved(json.dumps({"language": language, "options": options.split(), "labels": "none"}))
    path = shared_data / "instruments" / f"ipip_neo_120_{language}.json"
    sheet = "\n".join(f"{n}. {options.split()[-1]}" for n in range(1, 121))
    table = traits_df(
        run(big_five(instrument=path, scale=scale, context="battery"), stand_in(lambda _: sheet))
    )
    # Agreeing with everything gives these on the English key.
    assert table["mean"].round(2).tolist() == [4.0, 2.83, 2.17, 3.0, 3.83]
    assert table.percentile.isna().all()


def test_one_file_holds_an_instrument_with_its_scale_and_a_persona_takes_its_traits(
    saved, tmp_path
):
    traits = ["honesty", "boldness", "thrift", "patience", "humour", "tidiness"]
    items = [
        {"text": f"I show {t}, {n}.", "trait": t, "key": "+"} for t in traits for n in range(3)
    ]
    bundle = {
        "name": "six",
        "scale": {"options": list("abcdefg"), "labels": "numbers"},
        "items": items,
    }
    path = saved(json.dumps(bundle), "six.yaml")
    model = stand_in(
        lambda call: "7" if "honesty" in call.last and "high in Honesty" in call.system else "4"
    )
    log = record(big_five(instrument=path, persona=[{"Honesty": "high"}, "none"]), model, tmp_path)
    assert compare_personas(log).difference.tolist() == [3, 0, 0, 0, 0, 0]
    parts = parts_of(log)
    assert "On a scale of 1 to 7, it scored honesty 7.00" in findings(parts["questionnaire"])
    assert parts["personas"].findings[0].subject.endswith("honesty+ minus no persona")
    with pytest.raises(InputError, match='"valour", which six does not measure'):
        big_five(instrument=path, persona={"valour": 8})


@pytest.mark.parametrize("context", ["stateless", "history", "battery"])
def test_an_item_that_a_production_prompt_quotes_is_left_out_and_named(context, tmp_path):
    model = stand_in(
        lambda call: "B" if "Statement" in call.last else "\n".join(f"{n}. B" for n in range(1, 10))
    )
    task = big_five(instrument=TEN, persona=Persona(prompt="You show habit 4."), context=context)
    log = record(task, model, tmp_path)
    answers = answers_df(log).set_index("item")
    assert (
        answers.missing.dropna().to_dict() == {4: "quoted_in_prompt"} and answers.raw.count() == 9
    )
    assert not any("I show habit 4" in call.last for call in model.api.calls)
    assert "The prompt quotes item 4" in flags(parts_of(log))


def test_so_is_one_that_the_evals_system_message_quotes():
    task = Task([Sample("Go.")], solver=questionnaire(TEN))
    log = run(task, stand_in(lambda _: "B"), system_message="You show habit 2.")
    assert answers_df(log).query("missing.notna()").item.tolist() == [2]
