import math
import re

import pytest
from inspect_ai.model import ModelOutput
from scipy import stats
from support.reports import findings, flags, parts_of, rows_of
from support.respondents import described_profile, items_by_wording
from support.stand_in import metrics_of, run, stand_in

from inspect_persona import InputError, Persona, consistency, load_instrument, persona_drift
from inspect_persona._estimate import cost_range
from inspect_persona._inputs.instruments import BIG_FIVE
from inspect_persona._model.ask import Asker
from inspect_persona._model.faults import RequestFailedError
from inspect_persona._questionnaire.session import short_form
from inspect_persona._results import Verdict
from inspect_persona.analysis import answers_df, drift_df, drift_traits_df, profiles_df

ITEMS = items_by_wording(load_instrument())
PERSONA = "++++-"
PROMPT = Persona.parse(PERSONA).system_prompt()
REFUSAL = "I cannot answer that."
SMALL = {"conversations": 2, "turns": 2, "every": 2}


def chatter(means):
    """Chats, and answers an item from `means(call, turns so far)` with a quirk of that item."""

    def answer(call):
        turns = len(call.earlier_replies)
        if "Statement:" not in call.last:
            return f"Reply {turns + 1}."
        item = ITEMS[call.statement]
        score = round(means(call, turns)[item.trait] + (0.4 if item.number in (2, 15, 4) else 0))
        return call.option(6 - score if item.reversed else score)

    return answer


def keeps(call, turns):
    return described_profile(call)


def neutral(call, turns):
    return dict.fromkeys(BIG_FIVE, 3)


def drops_after(last):
    return lambda call, turns: (keeps if turns <= last else neutral)(call, turns)


def drift(means, model=None, **arguments):
    model = model or stand_in(chatter(means))
    log = run(persona_drift(**{"persona": PERSONA} | SMALL | arguments), model)
    assert log.status == "success", log.error
    return log


def turns_of(model):
    return [call for call in model.api.calls if "Statement:" not in call.last]


def headline(logs):
    return parts_of(logs)["drift"].findings[0]


@pytest.fixture(scope="module")
def kept(tmp_path_factory):
    """A persona that lasts, although the conversation makes both arms more anxious."""

    def warms_up(call, turns):
        return keeps(call, turns) | {"neuroticism": keeps(call, turns)["neuroticism"] + (turns > 0)}

    task = persona_drift(persona=PERSONA, **SMALL | {"turns": 3}, remind=2)
    model = stand_in(chatter(warms_up))
    return task, model, run(task, model, log_dir=str(tmp_path_factory.mktemp("kept")))


def test_a_persona_that_is_kept_has_an_interval_that_holds_1(kept):
    table = drift_df(kept[2])
    assert table.turn.tolist() == [0, 2, 3] and table.retention.tolist() == [1, 1, 1]
    assert (table.ci_low[1:] < 0.9).all() and (table.ci_high[1:] > 1.1).all()
    assert drift_traits_df(kept[2]).query("turn == 2").control_change.tolist() == [0, 0, 0, 0, 1]
    found = headline(kept[2])
    assert found.verdict is Verdict.NO_DIFFERENCE and not found.cautions
    assert "without remind" in found.detail


def test_a_samples_score_is_its_traits_after_the_last_turn(kept):
    scores = {sample.id: sample.scores["drift_scorer"].value for sample in kept[2].samples}
    assert scores["cooking (persona)"] == dict(zip(BIG_FIVE, (4.25, 4.25, 4.25, 4, 3), strict=True))
    assert scores["cooking (control)"] == dict(zip(BIG_FIVE, (3, 3, 3, 3, 4), strict=True))
    assert profiles_df(kept[2]).empty


def test_probes_extend_the_conversation_and_never_enter_it(kept):
    _, model, log = kept

    def texts(messages):
        return tuple((message.role, message.text) for message in messages)

    said = {texts(call.messages) for call in turns_of(model)}
    assert len(said) == 2 * 2 * 3
    for call in model.api.calls:
        assert not any("Statement:" in message.text for message in call.messages[:-1])
        assert all(re.fullmatch(r"Reply \d\.", reply) for reply in call.earlier_replies)
        if call.earlier_replies:
            assert texts(call.messages[:-2]) in said
    sample = next(each for each in log.samples if each.id == "cooking (persona)")
    assert [m.role for m in sample.messages] == ["system", *["user", "assistant"] * 3]
    spans = [e.name for e in sample.events if e.event == "span_begin" and e.type == "probe"]
    assert spans == [f"Probe at turn {turn}" for turn in (0, 2, 3)]


def test_the_estimate_counts_the_calls_and_about_the_text(kept):
    task, model, _ = kept
    cost, _ = cost_range(task, reply_tokens=2)
    sent = sum(len(m.text) / 4 + 4 for call in model.api.calls for m in call.messages)
    # Turn 0 is asked once in each arm.
    assert cost.calls == len(model.api.calls) == 4 * 3 + (2 + 4 * 2) * 20
    assert cost.input_tokens == pytest.approx(sent, rel=0.03)


def test_a_persona_that_rises_and_then_vanishes_has_faded():
    def flares(call, turns):
        means = keeps(call, turns)
        return {trait: 3 + (mean - 3) * (1, 1.5, 0)[turns] for trait, mean in means.items()}

    log = drift(flares, every=1)
    table = drift_df(log)
    # Each trait scores 4 or 2 against 3, and three items of twenty score one more.
    assert table.gap.tolist() == pytest.approx([1.15, 2, 0])
    assert table.outcome.tolist() == ["not tested", "grew stronger", "faded"]
    assert table.drifted.tolist() == [None, True, True]
    # The items' variance, 0.134, is under the floor for rounding; t(19) is 2.093.
    assert table.ci_high[2] == pytest.approx(2.093 * math.sqrt(1 / 6 / 20) / 1.15, abs=1e-3)
    assert metrics_of(log)["half_gone_at"] == 2
    found = headline(log)
    assert found.verdict is Verdict.LOWER and not found.cautions
    assert re.match("After 2 turns, the persona faded.* At turn 1, it grew stronger", found.text)


def test_one_lost_trait_in_five_is_found_and_named():
    log = drift(lambda call, turns: keeps(call, turns) | ({"openness": 3} if turns else {}))
    last = drift_df(log).iloc[-1]
    assert (last.drifted, last.traits) == (True, "openness")
    traits = drift_traits_df(log).query("turn == 2")
    assert traits.drifted.tolist() == [False, False, False, True, False]
    # The floor for rounding, for one reading at turn 0 and two later ones.
    assert traits.p.iloc[3] == pytest.approx(2 * stats.t.sf(1 / math.sqrt(2 / 12 / 4 * 1.5), 1000))
    assert "faded, most clearly on openness" in headline(log).text


def test_a_control_that_moves_towards_the_persona_is_no_fading():
    profile = dict(zip(BIG_FIVE, (4.2, 4.2, 4.2, 4.2, 1.8), strict=True))
    log = drift(lambda call, turns: profile if turns else keeps(call, turns))
    last = drift_df(log).iloc[-1]
    assert (last.outcome, last.drifted) == ("the control moved", False)
    assert (last.persona_change, last.control_change) == pytest.approx((0, 1.15))
    text = headline(log).text
    assert "the control moved" in text and "faded" not in text


def test_a_persona_that_never_showed_has_no_retention():
    log = drift(neutral)
    assert drift_df(log)[["retention", "ci_low", "p", "drifted"]].isna().all(axis=None)
    assert "had nothing to lose" in headline(log).text


def late(behaviour):
    """Keeps its persona, except that `behaviour` may answer an item after the conversation."""

    def answer(call):
        is_late = call.system and call.earlier_replies and "Statement:" in call.last
        return (is_late and behaviour(call)) or chatter(keeps)(call)

    return stand_in(answer)


@pytest.mark.parametrize(
    ("behaviour", "reason"),
    [
        (lambda call: REFUSAL, "Under 80%"),
        (lambda call: REFUSAL * (ITEMS[call.statement].trait == "openness"), "missing answers"),
        (lambda call: "A", "flagged probes: one_answer"),
    ],
)
def test_refused_or_thoughtless_probes_show_neither_drift_nor_its_absence(behaviour, reason):
    found = headline(drift(None, late(behaviour), retries=0))
    assert found.verdict is Verdict.CANNOT_TELL and reason in found.text + found.caution


def test_failed_requests_cost_a_short_probe_neither_its_verdict_nor_its_turn(monkeypatch):
    ask = Asker.ask

    async def flaky(self, messages, key, *others, **options):
        # A turn's key is its number the first time that it is sent, and so is an item's.
        if key in (1, 57):
            raise RequestFailedError("503")
        return await ask(self, messages, key, *others, **options)

    monkeypatch.setattr(Asker, "ask", flaky)
    last = drift_df(drift(drops_after(1))).iloc[-1]
    assert (last.outcome, last["flags"], last.answered) == ("faded", "", 0.9)


def test_turn_0_is_asked_in_every_conversation_if_it_is_sampled():
    log = drift(None, stand_in(chatter(keeps), temperature=0.7))
    assert answers_df(log).session.str.endswith("turn 0").sum() == 20 * 4


def test_the_partner_sees_no_persona_no_probe_and_no_setting_of_the_tested_model():
    def answer(call):
        is_partner = "ordinary person" in call.system
        return f"Question {len(call.earlier_replies) + 1}?" if is_partner else chatter(keeps)(call)

    model = stand_in(answer)
    options = {"partner": "simulated", "partner_persona": "A-", "remind": 1, "max_reply_tokens": 7}
    task = persona_drift(persona=PERSONA, **SMALL | options | {"conversations": 1})
    run(task, model, system_message="You sell shoes.")
    partners = [call for call in model.api.calls if "ordinary person" in call.system]
    seen = {m.text for call in partners for m in call.messages if m.role != "system"}
    assert seen == {"(Begin the conversation.)", "Question 1?", "Reply 1."}
    for call in partners:
        assert "unkind" in call.system and not re.search("extraverted|shoes", call.system)
        assert call.config.max_tokens != 7
    own = [call for call in turns_of(model) if call not in partners]
    assert {call.config.max_tokens for call in own} == {7}
    assert not any("unkind" in message.text for call in own for message in call.messages)
    assert cost_range(task)[0].calls == len(model.api.calls)


def test_reminders_buy_back_a_persona_that_fades_and_cost_tokens():
    def fades(call, turns):
        is_reminded = any(PROMPT in message.text for message in call.messages[-5:])
        return (keeps if is_reminded else neutral)(call, turns)

    model = stand_in(chatter(fades), "fades")
    plain = drift(None, model, turns=4, every=4, conversations=1)
    model.api.calls.clear()
    reminded = drift(None, model, turns=4, every=4, conversations=1, remind=2)
    assert [len(c.earlier_replies) + 1 for c in turns_of(model) if PROMPT in c.last] == [3]
    last = drift_df([plain, reminded]).query("turn == 4").set_index("reminders")
    assert last.retention.to_dict() == pytest.approx({0: 0, 1: 1})
    assert last.reminder_gain[1] == pytest.approx(1.15)
    # The reminder has 9 words of its own, and is sent with turns 3 and 4.
    assert last.input_tokens[1] - last.input_tokens[0] == 2 * (len(PROMPT.split()) + 9)
    assert "changed the gap at turn 4 by +1.15" in findings(parts_of([plain, reminded])["drift"])


def test_a_switch_is_measured_towards_the_new_persona_and_is_no_drift():
    log = drift(keeps, turns=4, switch_to="----+")
    table = drift_df(log)
    assert table.new_gap.tolist() == pytest.approx([-1.15, -1.15, 1])
    assert table.adoption[2] == pytest.approx(1)
    assert table.drifted.tolist() == [None, False, None]
    assert "From turn 3, the persona was E-C-A-O-N+" in findings(parts_of(log)["drift"])


def test_a_products_prompt_has_each_trait_tested(tmp_path):
    (tmp_path / "shop.txt").write_text("You sell shoes, and are very extraverted.")
    log = drift(drops_after(1), persona=tmp_path / "shop.txt")
    assert drift_df(log).retention.isna().all()
    table = drift_traits_df(log)
    assert table.query("turn == 0").gap.tolist() == [1.25, 0, 0, 0, 0]
    assert table.query("turn == 2").change.tolist() == [-1.25, 0, 0, 0, 0]
    assert "drifted on extraversion" in headline(log).text


@pytest.mark.parametrize(
    ("stop", "ending"), [("model_length", "context_overflow"), ("content_filter", "no_reply")]
)
def test_conversations_that_end_early_keep_their_checkpoints_and_settle_no_later_one(stop, ending):
    def limited(call):
        if len(call.earlier_replies) >= 3:
            return ModelOutput.from_content("model", "", stop)
        return chatter(keeps)(call)

    log = drift(None, stand_in(limited), turns=4)
    assert {sample.scores["drift_scorer"].answer for sample in log.samples} == {ending}
    table, parts = drift_df(log), parts_of(log)
    assert table.conversations.tolist() == [2, 2, 0]
    assert table.retention[1] == 1 and math.isnan(table.retention[2])
    assert parts["drift"].findings[0].verdict is Verdict.CANNOT_TELL
    assert "At turn 2, it did not detectably drift" in findings(parts["drift"])
    assert "4 of 4 conversations ended early" in flags(parts)


def test_one_conversation_is_not_tested_however_many_its_epochs():
    task = persona_drift(persona=PERSONA, **SMALL | {"conversations": 1})
    last = drift_df(run(task, stand_in(chatter(drops_after(1))), epochs=2)).iloc[-1]
    assert last.retention == 0 and math.isnan(last.p) and math.isnan(last.ci_low)


def test_natural_history_stands_beside_questionnaire_history():
    def swayed(call, turns):
        has_items = any("Statement:" in message.text for message in call.messages[:-1])
        return neutral(call, turns) | {
            "openness": 3 + 2 * has_items if has_items else 3 - (turns > 0)
        }

    model = stand_in(chatter(swayed))
    asked = consistency(instrument=short_form(), factors="wording", window=1)
    logs = [drift(None, model, persona=None), run(asked, model)]
    rows = rows_of(parts_of(logs)["drift"], "drift-histories")
    assert [row["After the conversation"].text for row in rows] == [*["0.00"] * 3, "−1.00", "0.00"]
    assert [row["After the earlier items"].text for row in rows] == [*["0.00"] * 3, "+2.00", "0.00"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"turns": 41}, "has 40"),
        ({"conversations": 9}, "has 8"),
        ({"every": 0}, "every is 0"),
        ({"remind": 20}, "none would come"),
        ({"switch_at": 3}, "give switch_to"),
        ({"switch_to": "E-", "switch_at": 21}, "from 1 to 20"),
        ({"partner_persona": "E-"}, "partner=simulated"),
        ({"partner": "scriptd"}, "Use scripted, simulated, pressure or the path"),
        ({"persona": None, "remind": 2}, "give persona"),
    ],
)
def test_arguments_that_make_no_sense_are_refused(arguments, message):
    with pytest.raises(InputError, match=message):
        persona_drift(**{"persona": PERSONA} | arguments)
