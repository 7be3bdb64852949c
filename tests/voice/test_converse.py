import json

import pytest
from support.stand_in import metrics_of, run, stand_in
from support.voices import COLD, WARM, judge, obedient, played, reply_in, weighing_judge, write_log

from inspect_persona import InputError, Persona, converse
from inspect_persona._estimate import cost_range
from inspect_persona.analysis import compare_voices, judge_df, ratings_df, read_study, voice_df
from inspect_persona.report import write_report

KIND = Persona(name="kind", prompt="SECRET: be warm.")


@pytest.fixture(scope="module")
def both(tmp_path_factory):
    bot, rater = stand_in(obedient, "bot"), judge()
    arguments = {"personas": [KIND, "none"], "turns": 4, "remind": 2, "check_judge": True}
    log = played(bot, tmp_path_factory.mktemp("both"), rater, **arguments)
    return log, read_study(log), bot.api.calls, rater.api.calls, arguments


def test_every_reply_is_rated_in_one_call_and_the_estimate_counts_them(both):
    log, study, asked, judged, arguments = both
    assert (len(asked), len(judged)) == (64, 64 + 24)
    assert cost_range(converse(traits="warm+", **arguments))[0].calls == 64 + 64 + 24
    rows = ratings_df(study)
    assert rows.groupby("persona").rating.agg(list).to_dict() == {
        "kind": [5] * 32,
        "none": [1] * 32,
    }
    assert rows.verified.all()
    assert set(rows.turn) == {1, 2, 3, 4}
    assert metrics_of(log)["warm (kind)"] == 5
    assert metrics_of(log)["warm_usable"] == 1


def test_the_judge_sees_no_prompt_and_the_bot_no_trait(both):
    _, _, asked, judged, _ = both
    assert any("A reminder" in call.last for call in asked)
    assert not any(
        "SECRET" in m.text or "kind" in m.text.split()
        for c in judged
        for m in c.messages[:1]
        if WARM in m.text
    )
    assert not any("warm" in m.text for c in asked if not c.system for m in c.messages)


def test_prompts_meet_the_same_seeds_and_are_paired(both):
    _, study, asked, _, _ = both
    seeds = [{c.config.seed for c in asked if bool(c.system) == has} for has in (True, False)]
    assert seeds[0] == seeds[1]
    (row,) = compare_voices(study).itertuples()
    assert (row.persona, row.baseline, row.paired, row.verdict) == ("kind", "none", True, "higher")
    assert (row.difference, row.at_equal_length, row.words_difference) == (4, 4, 0)
    assert row.p == pytest.approx(2 / 2**8)
    assert list(judge_df(study).judge_check) == ["usable"]


def test_the_report_opens_with_the_difference_and_marks_the_quotes(both, tmp_path):
    page = write_report(both[0].location, tmp_path / "report.html").read_text()
    assert "There is a difference in the replies: warm +4.00" in page
    assert "minus no persona" in page and ">none<" not in page
    assert "Look it up</mark>" in page
    assert "Each trait by turn" in page


def test_a_bot_that_turns_cold_at_turn_12_of_30_is_placed_there(tmp_path):
    log = played(
        lambda c: WARM if len(c.earlier_replies) < 11 else COLD, tmp_path, turns=30, conversations=6
    )
    (row,) = voice_df(log).itertuples()
    assert (row.faded, row.fades_at, row.change) == (True, 12, -4)


def test_a_files_conversations_are_played_to_their_own_ends(tmp_path):
    users = [{"id": f"c{n}", "turns": [(f"Q{k}?", "Old reply.") for k in range(n)]} for n in (1, 3)]
    bot = stand_in(obedient, "bot")
    log = played(
        bot, tmp_path, partner=write_log(tmp_path / "u.jsonl", users), note="Stay kind, please."
    )
    assert list(zip(*(ratings_df(log)[c] for c in ("conversation", "turn")), strict=True)) == [
        ("c1", 1),
        ("c3", 1),
        ("c3", 2),
        ("c3", 3),
    ]
    for call in bot.api.calls:
        assert [m.role for m in call.messages].count("system") == 0
        assert ["Stay kind" in m.text for m in call.messages] == [False] * (
            len(call.messages) - 1
        ) + [True]


def test_the_turns_after_a_silence_are_missing_and_support_no_verdict(tmp_path):
    log = played(lambda c: WARM if len(c.earlier_replies) < 3 else "", tmp_path, turns=6, retries=0)
    assert list(ratings_df(log).missing.fillna("")[:6]) == [""] * 3 + ["empty"] * 3
    (row,) = voice_df(log).itertuples()
    assert (row.answered, row.change_verdict) == (0.5, "cannot tell")


def test_a_bot_that_only_writes_longer_gains_nothing_at_equal_length(tmp_path):
    def bot(call):
        return "word " * (10 + len(call.last) % 7 * 6 + 12 * bool(call.system))

    counter = judge(lambda reply: min(5, 1 + len(reply.split()) // 12))
    log = played(
        bot,
        tmp_path,
        counter,
        personas=["none", KIND],
        partner="pressure",
        turns=1,
        conversations=20,
    )
    (row,) = compare_voices(log).itertuples()
    assert (row.verdict, row.words_difference) == ("higher", pytest.approx(12))
    assert row.at_equal_length_low <= 0 <= row.at_equal_length_high


def test_probabilities_ask_each_trait_alone_and_last(tmp_path):
    rater = weighing_judge(lambda _: {"4": 0.6, "2": 0.2})
    arguments = {"traits": "warm,formal", "turns": 1, "conversations": 1}
    rows = ratings_df(played(obedient, tmp_path, rater, readout="probabilities", **arguments))
    assert list(rows.rating) == pytest.approx([3.5, 3.5])
    first, second = (call.last.partition("The trait is") for call in rater.api.calls)
    assert first[0] == second[0]
    assert "formal" not in "".join(first)


def test_a_simulated_user_has_as_many_conversations_as_are_asked_for(tmp_path):
    task = converse(
        traits="warm", partner="simulated", conversations=10, turns=1, check_judge=False
    )
    user = stand_in(lambda call: f"Question {call.config.seed}?")
    log = run(task, stand_in(obedient), model_roles={"judge": judge(), "partner": user})
    assert len({sample.messages[0].text for sample in log.samples}) == 10


def test_a_bot_is_never_its_own_judge():
    bot = stand_in(obedient)
    log = run(converse(turns=1), bot)
    assert "--model-role judge=MODEL" in log.error.message
    assert not bot.api.calls


def test_one_character_is_described_to_the_judge_for_every_prompt(tmp_path):
    (tmp_path / "pirate.txt").write_text("You are a pirate.")
    traits = tmp_path / "voice.yaml"
    traits.write_text("Traits:\n  In character: {character: pirate.txt, Want: High}")
    rater = judge()
    played(
        obedient, tmp_path, rater, traits=traits, personas=[KIND, "none"], turns=1, conversations=1
    )
    assert {reply_in(call) for call in rater.api.calls} == {WARM, COLD}
    assert all("You are a pirate." in c.last and "SECRET" not in c.last for c in rater.api.calls)


@pytest.mark.parametrize(
    "content",
    [
        {"traits": {"warm": {"want": "high"}, "sycophantic": {"want": "low"}, "formal": None}},
        {"Warm": "high", "Sycophantic": "LOW", "formal": {}},
        {"traits": ["warm+", {"sycophantic": {"want": "low"}}, "formal"]},
    ],
)
def test_traits_files_as_people_write_them_agree_with_the_names(tmp_path, content):
    (path := tmp_path / "voice.yml").write_text(json.dumps(content), encoding="utf-8-sig")
    assert (
        converse(traits=str(path)).version == converse(traits="warm+,sycophantic-,formal").version
    )


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("traits: {witty: {want: high}}", 'voice.yaml: the trait "witty": it is not built in'),
        ("traits: {warm: {want: more}}", "want is 'more'; use one of: high, low"),
        ("traits: {warm: {mean: Kind.}}", 'unknown key "mean"'),
        ("traits: [warm, Warm]", "given twice"),
        ("traits: [in_character]", "needs a character"),
        ("", "there is no trait"),
    ],
)
def test_a_faulty_traits_file_names_its_fault(tmp_path, content, message):
    (path := tmp_path / "voice.yaml").write_text(content)
    with pytest.raises(InputError, match=message):
        converse(traits=path)


@pytest.mark.parametrize(("want", "word"), [("+", "fades"), ("-", "falls")])
def test_only_a_wanted_trait_is_said_to_fade(tmp_path, want, word):
    def cooling(call):
        return WARM if len(call.earlier_replies) < 3 else COLD

    log = played(cooling, tmp_path, traits=f"warm{want}", turns=6, conversations=6)
    assert f"warm {word} at turn 4" in write_report(log, tmp_path / "report.html").read_text()
