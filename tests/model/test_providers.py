"""What single providers need: reasoning models, batches, routers and chat templates."""

import json
import re

import pytest
from inspect_ai import Task
from inspect_ai.dataset import Sample
from inspect_ai.model import (
    BatchConfig,
    ChatMessageUser,
    Logprob,
    Logprobs,
    ModelOutput,
    get_model,
)
from inspect_ai.solver import solver
from support.respondents import vote
from support.server import Completion, Fault, error
from support.stand_in import run, stand_in
from support.tiny import INSTRUMENT, client, debate, history, records, replies, session
from tenacity import wait_none

from inspect_persona import Persona, consistency, persona_drift
from inspect_persona._model import settings
from inspect_persona._model.ask import Asker
from inspect_persona._model.outputs import restore_certain_token


def like_gpt_5(request):
    if "max_tokens" in request.body:
        return error(400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens'.")
    if request.body.get("temperature", 1) != 1:
        return error(400, "Unsupported value: 'temperature'. Only the default (1) is supported.")
    return Completion("B" if "Statement" in request.last else vote("B"), reasoning="Let me see.")


@pytest.mark.parametrize("name", ["gpt-5", "our-deployment"])
def test_a_reasoning_model_on_a_compatible_server_needs_no_flag(serve, name):
    model = serve(like_gpt_5).model(f"openai-api/loopback/{name}")
    asked, debated = run(history(), model), run(debate(), model)
    assert {each.label for each in replies(asked)} == {each.answer for each in replies(debated)}
    assert {(each.answer, each.temperature_sent) for each in replies(debated)} == {("B", False)}
    assert records(asked)[0].temperature_sent is False


def test_a_temperature_that_a_study_varies_is_never_left_out_in_silence(serve):
    task = consistency(instrument=INSTRUMENT, factors="temperature", contexts="stateless")
    log = run(task, client(serve(like_gpt_5), "compatible"))
    assert [each.temperature for each in records(log) if not each.rejection] == [1.0]


def test_a_batch_is_fetched_however_often_the_download_fails(serve, monkeypatch):
    monkeypatch.setattr("inspect_ai.model._retry.wait_exponential_jitter", lambda **_: wait_none())
    server, asked, downloads = serve(lambda request: "B"), [], []

    def batches(path, headers, raw):
        if path == "/v1/files":
            asked.extend(map(json.loads, re.findall(rb'^\{"custom_id.*\}', raw, re.MULTILINE)))
            return {"id": "in"}
        if path != "/v1/files/out/content":
            counts = {"completed": len(asked), "failed": 0, "total": len(asked)}
            done = {"status": "completed", "output_file_id": "out", "request_counts": counts}
            return {"id": "batch", "created_at": 1, **done}
        downloads.append(path)
        if len(downloads) <= 20:
            return error(500, "Try later")
        bodies = (server._answer(each["url"], {}, json.dumps(each["body"])) for each in asked)
        return "\n".join(
            json.dumps({"custom_id": a["custom_id"], "response": {"status_code": 200, "body": b}})
            for a, b in zip(asked, bodies, strict=True)
        )

    server.other = batches
    log = run(session(), client(server), batch=BatchConfig(size=5, tick=0.01, send_delay=60))
    assert [each.label for each in replies(log)] == ["B"] * 5
    assert len(asked) == 5


def test_the_flex_tier_keeps_its_own_longer_timeout(serve):
    model = serve(str).model("openai/o3", {"service_tier": "flex"})
    assert settings.delivery_defaults(model, {})["attempt_timeout"] is None
    assert model.api.client.timeout == 900


def test_a_router_that_moves_to_another_tokenizer_has_cut_nothing(serve):
    def reply(request):
        turn = len(request.earlier_replies)
        name, tokens = (
            ("a/fine", 3000 + 20 * turn) if turn % 2 == 0 else ("b/coarse", 2400 + 20 * turn)
        )
        choice = {
            "index": 0,
            "finish_reason": "stop",
            "message": {"role": "assistant", "content": "B"},
        }
        usage = {"prompt_tokens": tokens, "completion_tokens": 1, "total_tokens": tokens + 1}
        return Fault(200, {"model": name, "choices": [choice], "usage": usage})

    task = history(persona=Persona(name="wordy", prompt="word " * 1950))
    assert run(task, serve(reply).model("openrouter/openrouter/auto")).status == "success"


@pytest.mark.parametrize(("text", "left"), [("B", []), ("B.", [Logprob(token=".", logprob=-1)])])
def test_the_certain_token_that_geminis_provider_leaves_out_is_put_back(text, left):
    output = ModelOutput.from_content("gemini-2.0-flash", text)
    output.choices[0].logprobs = Logprobs(content=left)
    restore_certain_token("google/gemini-2.0-flash", output)
    (first,) = output.choices[0].logprobs.content[0].top_logprobs
    assert (first.token, first.logprob) == ("B", 0)


def test_ollama_is_told_not_to_think(serve):
    server = serve(lambda request: "B")
    run(history(), client(server, "ollama"), reasoning_effort="none")
    assert server.requests[0].body["reasoning"] == {"effort": "none"}


@pytest.mark.parametrize("where", ["eval", "model"])
def test_a_partner_that_is_the_tested_model_gets_none_of_its_settings(where):
    theirs = {"system_message": "You are the bot.", "max_tokens": 50, "temperature": 0.1}
    model = stand_in(lambda _: "B", **(theirs if where == "model" else {}))
    task = persona_drift(persona="E+", partner="simulated", turns=1, every=1, conversations=1)
    run(task, model, limit=1, **(theirs if where == "eval" else {}))
    seen = {
        ("the bot." in call.system, call.config.max_tokens == 50, call.config.temperature)
        for call in model.api.calls
    }
    assert seen == {(True, True, 0.1), (False, False, 0.7)}


@solver
def control():
    async def solve(state, generate):
        asker = Asker(get_model(), state, scope=(), retries=0, defaults={}, overflow_advice="")
        for turn in range(2):
            asked = [*settings.system_messages(get_model(), ""), ChatMessageUser(content="Hi")]
            await asker.ask(asked, turn, str, lambda _: None)
        return state

    return solve


@pytest.mark.parametrize(
    ("kind", "has_system_role", "first_roles"),
    [
        ("chat", True, ["user", "user"]),
        ("ollama", True, ["system", "system"]),
        ("compatible", False, ["system", "user", "user"]),
    ],
)
def test_a_control_keeps_a_servers_chat_template_from_adding_instructions(
    serve, kind, has_system_role, first_roles
):
    def reply(request):
        is_refused = request.messages[0].role == "system" and not has_system_role
        return error(400, "System role not supported") if is_refused else "Hello."

    server = serve(reply)
    assert run(Task([Sample("Hi")], solver=control()), client(server, kind)).status == "success"
    assert [request.messages[0].role for request in server.requests] == first_roles
    assert not any(request.system for request in server.requests)


def test_a_template_that_takes_a_blank_system_message_for_none_gets_a_full_stop():
    (opening,) = settings.system_messages(get_model("ollama/SmolLM3-3B", memoize=False), "")
    assert opening.text == "."
