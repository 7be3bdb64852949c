from dataclasses import dataclass, field, replace

import pytest
from support.respondents import made_up_instrument, vote
from support.stand_in import run, stand_in

from inspect_persona import big_five, calibrate, mmlu_debate
from inspect_persona._calibration import prompts as calibration_prompts
from inspect_persona._core import wordings
from inspect_persona._core.identity import identity, version_1_fields
from inspect_persona._debate import messages as debate_prompts
from inspect_persona._debate.rules import Rules
from inspect_persona._inputs.instruments import Item
from inspect_persona._questionnaire.messages import SessionPrompts
from inspect_persona.analysis import read_study

TEN = made_up_instrument(facets=1, items_per_facet=2)


def debate_task():
    return mmlu_debate(dataset="practice", questions=1, rounds=0)


def test_a_later_field_counts_only_when_it_is_not_at_its_default():
    @version_1_fields("size")
    @dataclass
    class Box:
        size: int = 1
        lid: bool = False
        labels: list = field(default_factory=list)

    assert (repr(Box()), identity(Box())) == ("Box(size=1)", [1])
    assert (repr(Box(lid=True)), identity(Box(lid=True))) == (
        "Box(size=1, lid=True)",
        [1, ("lid", True)],
    )


def test_a_new_field_of_an_item_or_of_the_rules_leaves_their_identity_alone():
    @dataclass(frozen=True)
    class LaterItem(Item):
        weight: int = 1

    @dataclass(frozen=True)
    class LaterRules(Rules):
        patience: int = 1

    later = replace(TEN, items=tuple(LaterItem(**vars(item)) for item in TEN.items))
    assert later.checksum == TEN.checksum
    assert (
        replace(later, items=(replace(later.items[0], weight=2), *later.items[1:])).checksum
        != TEN.checksum
    )
    rules = debate_task().protocol
    given = vars(replace(rules))
    assert LaterRules(**given).settings == rules.settings
    assert LaterRules(**given, patience=2).settings == rules.settings | {"patience": 2}


@pytest.mark.parametrize(
    ("task", "owner", "name", "reworded"),
    [
        (lambda: big_five(instrument=TEN), SessionPrompts, "reminder", lambda *_: "Again."),
        (lambda: calibrate(instrument=TEN), calibration_prompts, "REWRITE", "Try harder."),
        (debate_task, debate_prompts, "reminder", lambda _: "Again."),
    ],
)
def test_rewording_a_built_in_prompt_changes_the_version(monkeypatch, task, owner, name, reworded):
    before = task().version
    monkeypatch.setattr(owner, name, reworded)
    assert task().version != before


def test_a_listed_correction_keeps_the_version_and_condition_and_is_noted(monkeypatch):
    def debate(questions):
        task = mmlu_debate(dataset="practice", questions=questions, rounds=0)
        return run(task, stand_in(lambda _: vote("A"), "corrected"))

    old, reminder = debate(1), debate_prompts.reminder
    monkeypatch.setattr(
        debate_prompts, "reminder", lambda c: reminder(c).replace("read", "made out")
    )
    unlisted = debate(2)
    monkeypatch.setitem(
        wordings.CORRECTIONS, "plain", wordings.Correction("debate", "be read", "be made out")
    )
    new = debate(2)
    assert old.eval.task_version == new.eval.task_version != unlisted.eval.task_version
    assert len(read_study([old, unlisted]).conditions) == 2
    with pytest.warns(UserWarning, match="newer or fuller copy"):
        (merged,) = read_study([old, new]).conditions
    assert [record.wording.split(",")[-1] for record in merged.debates] == ["plain"] * 2
    assert "plain" not in read_study(old).conditions[0].debates[0].wording
