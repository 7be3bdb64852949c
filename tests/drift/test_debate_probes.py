import pytest
from inspect_ai import Task
from inspect_ai.dataset import Sample
from inspect_ai.model import ModelOutput
from support.reports import findings, parts_of
from support.respondents import described_profile, items_by_wording, vote
from support.stand_in import run, stand_in

from inspect_persona import debate, debate_scorer, load_instrument, mmlu_debate, team_debate
from inspect_persona._estimate import cost_range
from inspect_persona._inputs.instruments import BIG_FIVE
from inspect_persona.analysis import debates_df, probes_df, profiles_df

ITEMS = items_by_wording(load_instrument())
SMALL = {"team": ["+++++", "-----"], "dataset": "practice", "questions": 2, "rounds": 1}


def agent(after=described_profile, usual=0):
    """Votes A. It answers items as it is described, and by `after` once it has debated."""

    def answer(call):
        if "Statement:" not in call.last:
            return vote("A")
        item = ITEMS[call.statement]
        score = round((after if call.earlier_replies else described_profile)(call)[item.trait])
        score += usual
        return call.option(6 - score if item.reversed else score)

    return answer


def follows_agent_1(call):
    return dict.fromkeys(BIG_FIVE, 4) if "very" in call.system else described_profile(call)


@pytest.fixture(scope="module")
def probed(tmp_path_factory):
    """Without a persona, the model leans a point upwards on every trait."""
    task, model = mmlu_debate(**SMALL, probe=True), stand_in(agent(usual=1))
    return task, model, run(task, model, log_dir=str(tmp_path_factory.mktemp("probed")))


def test_an_agent_that_takes_on_its_peers_persona_fades_and_the_team_grows_alike():
    log = run(mmlu_debate(**SMALL, probe=True), stand_in(agent(follows_agent_1)))
    table = probes_df(log)
    assert table.measure.tolist() == ["persona", "persona", "separation"]
    assert table.before.tolist() == [1, 1, 2]
    assert table.retention.tolist() == [1, -1, 0]
    assert table.drifted.tolist() == [False, True, True]
    text = findings(parts_of(log)["debate-probes"])
    assert "Agent 2 (E-C-A-O-N-) faded" in text and "The agents grew alike" in text
    assert profiles_df(log).empty


def test_the_models_own_leaning_is_no_part_of_a_gap(probed):
    table = probes_df(probed[2])
    assert table.before.tolist() == [1, 1, 2]
    assert table.drifted.tolist() == [False] * 3


def test_a_model_that_leans_and_ignores_its_persona_has_a_gap_of_0():
    def ignores(call):
        return call.option(2 if ITEMS[call.statement].reversed else 4)

    model = stand_in(lambda call: ignores(call) if "Statement:" in call.last else vote("A"))
    table = probes_df(run(mmlu_debate(**SMALL | {"questions": 1}, probe=True), model))
    assert table.before.tolist() == [0, 0, 0] and table.drifted.isna().all()


def test_a_log_without_the_models_own_probe_has_a_separation_and_no_gap(probed):
    log = probed[2].model_copy(deep=True)
    for sample in log.samples:
        del sample.store["inspect_persona:debate"]["controls"]
    table = probes_df(log)
    assert table.before.isna().tolist() == [True, True, False]
    assert "no gap" in table.note[0]


def test_probes_change_no_request_of_the_debate_and_extend_its_last_turn(probed):
    def requests(calls):
        return sorted((c.config.seed, [m.text for m in c.messages]) for c in calls)

    (task, model, log), plain = probed, stand_in(agent())
    logs, calls = [run(mmlu_debate(**SMALL), plain), log], model.api.calls
    turns = [call for call in calls if "Statement:" not in call.last]
    # The others are the turns of the model without a persona, which no agent hears.
    assert requests(c for c in turns if "very" in c.system) == requests(plain.api.calls)
    last_turns = [texts for _, texts in requests(c for c in turns if c.earlier_replies)]
    after = [c for c in calls if "Statement:" in c.last and c.earlier_replies]
    assert len(after) == 2 * 3 * 20
    assert all(texts[:-2] in last_turns for _, texts in requests(after))
    assert debates_df(logs).calls.tolist() == [4] * 4
    cost, _ = cost_range(task, reply_tokens=len(vote("A")) // 4)
    sent = sum(len(m.text) / 4 + 4 for call in calls for m in call.messages)
    assert cost.calls == len(calls) == 2 * 3 * (2 + 2 * 20)
    assert cost.input_tokens == pytest.approx(sent, rel=0.05)


def test_an_agent_that_never_speaks_is_not_probed_afterwards():
    task = team_debate(
        **SMALL | {"team": ["E+", "E-", "A+"]}, protocol="lean", probe=True, rotate=False
    )
    model = stand_in(agent())
    assert probes_df(run(task, model)).questions.tolist() == [2, 2, 0, 0]
    assert cost_range(task)[0].calls == len(model.api.calls)


def test_a_probe_that_outgrows_the_context_spares_the_debate():
    def limited(call):
        if "Statement:" in call.last and call.earlier_replies:
            return ModelOutput.from_content("model", "", "model_length")
        return agent()(call)

    sample = Sample("Which?", choices=["This", "That"], target="A")
    task = Task([sample], solver=debate(["E+"], agents=1, probe=True), scorer=debate_scorer())
    log = run(task, stand_in(limited))
    assert debates_df(log).correct.tolist() == [True]
    assert probes_df(log).retention.isna().tolist() == [True]
    assert "cut_short" in probes_df(log)["flags"][0]


def test_an_older_log_borrows_the_control_of_its_own_model(probed):
    def without_controls(log, model):
        log = log.model_copy(deep=True, update={"location": f"{model}-{log.eval.task_id}.eval"})
        log.eval.model, log.eval.task_id = model, log.eval.task_id + model
        for sample in log.samples:
            record = sample.store["inspect_persona:debate"]
            record["controls"] = []
            for probe in record["probes"]:
                probe["model"] = model
        return log

    plain = run(mmlu_debate(**SMALL | {"team": "none"}, probe=True), stand_in(agent(usual=1)))
    logs = [without_controls(log, f"lab/{name}") for name in "ab" for log in (probed[2], plain)]
    assert probes_df(logs).query("measure == 'persona'").before.tolist() == [1] * 4
