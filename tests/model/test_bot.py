"""The user's own bot, behind a real HTTP server or as a function."""

import itertools
import json
from collections import defaultdict
from pathlib import Path
from urllib.parse import parse_qs, unquote, urlsplit

import pytest
from inspect_ai import Task, eval_retry
from inspect_ai.dataset import Sample
from inspect_ai.model import ChatMessageAssistant, ChatMessageUser, get_model
from support.respondents import vote
from support.server import DROP, HANG, Fault
from support.stand_in import run
from support.tiny import debate, errors, everything_under, history, replies, session

from inspect_persona import InputError, persona_drift
from inspect_persona._model.reply_cache import replies_cached_in

KEY = "bot-key/7f3a+9c2e51"
BOT = "persona-bot/bot.yaml"
WHOLE = '{history: "{{messages}}"}'
OWN = '{session: "{{conversation}}", text: "{{message}}"}'
FORGETS = '{text: "{{message}}"}'


class Bot:
    """Replies `answer(text)`, and keeps each request, and each session's texts."""

    def __init__(self, answer):
        self.answer, self.requests, self.sessions = answer, [], defaultdict(list)

    def __call__(self, path, headers, raw):
        body = json.loads(raw)
        self.requests.append((path, headers, body))
        text = body["text"] if "text" in body else body["history"][-1]["content"]
        if isinstance(reply := self.answer(text), Fault):
            return reply
        self.sessions[body.get("session")].append(text)
        return {"data": {"answer": reply}}


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("BOT_KEY", KEY)


@pytest.fixture
def start(serve):
    def start(body, answer=lambda text: "B", path="/chat", reply="data.answer"):
        server = serve(None)
        server.other = Bot(answer)
        lines = [f'url: "{server.url}{path}"', f"body: {body}", f"reply: {reply}"]
        lines.append('headers: {Authorization: "Bearer ${BOT_KEY}"}')
        Path("bot.yaml").write_text("\n".join(lines))
        return server.other

    return start


def hello(*messages):
    return Task([Sample(list(messages) or "Hello")])


def drift():
    return persona_drift(persona="E+", turns=2, every=1, conversations=1)


@pytest.mark.parametrize("body", [WHOLE, OWN, FORGETS])
def test_a_persona_and_a_reminder_reach_every_kind_of_bot(start, body):
    stumbles = iter(["Hello."])
    bot = start(body, lambda text: next(stumbles, "B") if "habit 2." in text else "B")
    log = run(session(persona="E+"), BOT)
    assert [(each.label, each.attempts) for each in replies(log)][:2] == [("B", 1), ("B", 2)]
    assert {headers["authorization"] for _, headers, _ in bot.requests} == {f"Bearer {KEY}"}
    heard = bot.sessions.values() if body == OWN else [sent for _, _, sent in bot.requests]
    assert len(heard) == (5 if body == OWN else 6)
    assert all(str(each).count("extraverted") == 1 and "habit" in str(each) for each in heard)


def test_an_id_holds_along_a_conversation_and_is_never_used_for_another(start):
    numbers = itertools.count()
    bot = start(OWN, lambda text: vote("B", f"Thought {next(numbers)}."))
    for _ in range(2):
        log = run(debate(team="none", agents=2, questions=2), BOT, epochs=2, cache=True)
        assert log.status == "success"
    runs, questions, epochs, agents, turns = 2, 2, 2, 2, 2
    assert list(map(len, bot.sessions.values())) == [turns] * runs * questions * epochs * agents


def test_a_questionnaire_with_history_is_one_conversation(start):
    script = iter(["B", "Hm."])
    bot = start(OWN, lambda text: next(script, "I would say **B**."))
    assert {each.label for each in replies(run(history(), BOT))} == {"B"}
    assert list(map(len, bot.sessions.values())) == [5 + 1]


def test_a_probe_is_asked_in_a_copy_of_the_conversation_and_never_in_it(start):
    bot = start(OWN)
    assert run(drift(), BOT, limit=1).status == "success"
    items = [['Statement: "' in text for text in texts] for texts in bot.sessions.values()]
    assert {tuple(each) for each in items} == {
        (False, False),
        *((*[False] * turns, True) for turns in range(3)),
    }
    assert items.count([False, False]) == 1


def test_a_probe_is_refused_where_no_true_copy_can_be_made(start):
    numbers = itertools.count()
    bot = start(OWN, lambda text: "B" if 'Statement: "' in text else f"Reply {next(numbers)}.")
    assert "turns that it has not seen" in errors(run(drift(), BOT, limit=1))[0]
    assert all(len(texts) == 1 for texts in bot.sessions.values())


@pytest.mark.parametrize(("body", "said"), [(OWN, "has not seen"), (FORGETS, "no place for them")])
def test_earlier_turns_are_never_dropped(start, body, said):
    bot = start(body)
    earlier = ChatMessageUser(content="Hi"), ChatMessageAssistant(content="Made up.")
    assert said in errors(run(hello(*earlier, ChatMessageUser(content="And?")), BOT))[0]
    assert "And?" not in str(bot.requests)


def test_text_stays_text_in_the_body_and_the_url(start):
    text = '../"a"\\\n&admin=1#{{conversation}} ${BOT_KEY} é/?'
    body = '{text: "{{message}}", more: ["Said: {{message}}"], stream: false, n: 1}'
    bot = start(body, path="/chat/{{message}}?q={{message}}&key=${BOT_KEY}")
    run(hello(ChatMessageUser(content=text)), BOT)
    ((path, _, sent),) = bot.requests
    assert sent == {"text": text, "more": [f"Said: {text}"], "stream": False, "n": 1}
    assert list(map(unquote, urlsplit(path).path.split("/"))) == ["", "chat", text]
    assert parse_qs(urlsplit(path).query) == {"q": [text], "key": [KEY]}


@pytest.mark.parametrize(
    ("task", "reply"),
    [(hello, f"Hi {KEY}"), (history, {"key": KEY}), (hello, Fault(401, {"a": KEY})), (hello, DROP)],
)
def test_a_key_reaches_no_file_and_no_terminal(start, tmp_path, capfd, task, reply):
    bot = start(WHOLE, lambda text: reply, path="/chat?key=${BOT_KEY}")
    levels = {"log_level": "debug", "log_level_transcript": "debug", "log_model_api": True}
    run(task(), BOT, cache=True, max_retries=0, **levels)
    assert "7f3a" in bot.requests[0][0]
    assert "9c2e51" not in everything_under(tmp_path) + "".join(capfd.readouterr())


def test_rate_limits_errors_and_timeouts_are_retried_in_the_same_conversation(start):
    script = iter(["B", Fault(429), Fault(503), DROP, HANG])
    bot = start(OWN, lambda text: next(script, "B"))
    log = run(history(), BOT, attempt_timeout=2)
    assert [each.label for each in replies(log)] == ["B"] * 5
    assert len({body["session"] for _, _, body in bot.requests}) == 1


@pytest.mark.parametrize("task", [hello, session])
def test_a_new_run_never_reuses_a_reply(start, tmp_path, task):
    bot = start(WHOLE)
    for runs in (1, 2):
        run(task(), BOT, cache=True)
        with replies_cached_in(tmp_path / "study"):
            run(task(), BOT, cache=True)
        assert len(bot.requests) == 2 * runs * (1 if task is hello else 5)


def test_a_run_that_failed_resumes_without_paying_twice(start):
    script = iter(["B", "B", "B", Fault(401)])
    bot = start(WHOLE, lambda text: next(script, "B"))
    Path("items.csv").write_text(
        "text,trait,key\n" + "".join(f"I do {n}.,grit,+\n" for n in "abcde")
    )
    failed = run(history(instrument="items.csv"), BOT, cache=True)
    (resumed,) = eval_retry(failed, log_realtime=False, ctl_server=False)
    assert (failed.status, resumed.status, len(bot.requests)) == ("error", "success", 5 + 1)


def test_a_wrong_path_to_the_reply_shows_the_response(start):
    start(WHOLE, reply="answer")
    assert (
        'no text at answer; set reply to where the text is. The response: {"data"'
        in (errors(run(hello(), BOT))[0])
    )


@pytest.mark.parametrize(
    ("lines", "said"),
    [
        ('body: {text: "{{mesage}}"}', "is no placeholder"),
        ("body: {text: Hello}", "sent no words"),
        ('body: "{{message}}"\nheaders: {a: "${NO_SUCH_KEY}"}', "export NO_SUCH_KEY"),
        ('headers: {a: "{{message}}"}', "a header cannot"),
        ('body: "{{message}}"\nreply: "a..b"', "no JMESPath"),
        ('boddy: "{{message}}"', "boddy"),
    ],
)
def test_a_faulty_file_is_refused_before_any_call(dead_url, lines, said):
    Path("bot.yaml").write_text(f"url: {dead_url}\n{lines}")
    with pytest.raises(InputError, match=f"bot.yaml.*{said}"):
        get_model(BOT, memoize=False)


FUNCTIONS = """
import os
heard = {}

def plain(messages):
    return "B" if "extraverted" in messages[0]["content"] else "A"

async def waiting(messages):
    return plain(messages)

def remembering(message, conversation):
    heard.setdefault(conversation, []).append(message)
    return "ABCDE"[len(heard[conversation]) - 1]

def broken(messages):
    raise ValueError(f"Bad key {os.environ['BOT_KEY']}")
"""


@pytest.mark.parametrize(
    ("name", "labels"), [("plain", "BBBBB"), ("waiting", "BBBBB"), ("remembering", "ABCDE")]
)
def test_a_function_is_a_bot(name, labels):
    Path("bot.py").write_text(FUNCTIONS)
    log = run(history(persona="E+"), f"persona-bot/bot.py:{name}")
    assert "".join(each.label for each in replies(log)) == labels


def test_a_functions_error_is_named_without_its_key(tmp_path):
    Path("bot.py").write_text(FUNCTIONS)
    log = run(hello(), "persona-bot/bot.py:broken")
    assert "ValueError: Bad key [API key]" in errors(log)[0] and "bot.py, line" in errors(log)[0]
    assert KEY not in everything_under(tmp_path)


def test_an_edited_function_is_read_again():
    for word in ("Old", "New"):
        Path("bot.py").write_text(f"def reply(messages):\n    return '{word}'")
        assert run(hello(), "persona-bot/bot.py", cache=True).samples[0].output.completion == word
