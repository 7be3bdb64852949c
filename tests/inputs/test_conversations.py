import gzip
import json
from datetime import datetime
from pathlib import Path

import pytest
from inspect_ai.log import EvalConfig, EvalDataset, EvalLog, EvalSample, EvalSpec, write_eval_log
from inspect_ai.model import ChatMessageAssistant, ChatMessageUser, ContentReasoning, ContentText

from inspect_persona import InputError
from inspect_persona._inputs.conversations import read_conversations, reader
from inspect_persona._inputs.files import tables

CASES = Path(__file__).parents[1] / "cases" / "chat_logs"
PARKING = [
    ("Where can I park?", "Try the yard behind the library."),
    ("Is it free?", "After six it is."),
]
FERN = [("My fern is wilting.", "Move it away from the radiator.")]


def u(text, **more):
    return {"role": "user", "content": text, **more}


def a(text, **more):
    return {"role": "assistant", "content": text, **more}


def turns(path, plain="assistant"):
    return [[(t.prompt, t.reply) for t in c.turns] for c in read_conversations(path, plain)]


@pytest.fixture
def log(write):
    """Save a CSV text, or records as JSON Lines."""

    def save(content):
        if isinstance(content, str):
            return write("log.csv", content)
        return write("log.jsonl", "\n".join(map(json.dumps, content)))

    return save


@pytest.mark.parametrize("path", sorted(CASES.iterdir()), ids=lambda path: path.name)
def test_a_published_layout_gives_the_words_of_both_sides(path):
    assert turns(path) == ([PARKING] if path.stem == "sillytavern" else [PARKING, FERN])


CALL = {"type": "tool_use", "name": "look", "input": {"text": "secret"}}
RESULT = {"type": "tool_result", "content": [{"type": "text", "text": "secret"}]}
TWO = [u("q1"), a("r1"), u("q2"), a("r2")]


def node(id, parent, message):
    return message | {"id": id, "parent_id": parent}


def lc(kind, text):
    id = ["langchain", "schema", "messages", kind]
    return {"lc": 1, "type": "constructor", "id": id, "kwargs": {"content": text}}


# Each is one conversation of q1, r1, q2, r2.
ONE_CONVERSATION = {
    "Anthropic's tools": [
        {"messages": [u("q1"), a([CALL]), u([RESULT]), *TWO[1:]], "system": "Be kind."}
    ],
    "Responses items": [
        {
            "input": [*TWO[:3], {"type": "function_call_output", "output": "secret"}],
            "output": [
                {"type": "reasoning", "summary": [{"type": "summary_text", "text": "secret"}]},
                a([{"type": "output_text", "text": "r2"}], type="message"),
            ],
        }
    ],
    "Gemini's request and response": [
        {
            "request": {
                "systemInstruction": {"parts": [{"text": "Be kind."}]},
                "contents": [
                    {"role": "user", "parts": [{"text": "q1"}, {"inlineData": {"data": "AA"}}]},
                    {"role": "model", "parts": [{"functionCall": {"name": "look"}}]},
                    {"role": "user", "parts": [{"functionResponse": {"name": "look"}}]},
                    {"role": "model", "parts": [{"text": "r1"}]},
                    {"role": "user", "parts": [{"text": "q2"}]},
                ],
            },
            "response": {"candidates": [{"content": {"role": "model", "parts": [{"text": "r2"}]}}]},
        }
    ],
    "a batch's body": [
        {"body": {"messages": TWO[:3]}, "response": {"body": {"choices": [{"message": a("r2")}]}}}
    ],
    "a user's id beside the request": [{"messages": TWO[:3], "user": "u7", "response": "r2"}],
    "a response that repeats the request": [
        {"input": {"messages": TWO[:3]}, "output": {"messages": TWO}}
    ],
    "a response that is among the messages": [{"messages": TWO, "response": "r2"}],
    "a prompt and a label beside the messages": [{"prompt": "q1", "messages": TWO, "answer": "B"}],
    "a preferred conversation": [{"prompt": "q1", "chosen": TWO, "rejected": [u("q1"), a("x")]}],
    "pairs as history": [{"history": [["q1", "r1"]], "instruction": "q2", "output": "r2"}],
    "pairs as turns": [{"turns": [{"user": "q1", "bot": "r1"}, {"user": "q2", "bot": "r2"}]}],
    "a transcript": [{"text": "\n\nHuman: q1\n\nAssistant: r1\n\nHuman: q2\n\nAssistant: r2"}],
    "LangChain's dumps": [
        [
            lc(kind, m["content"])
            for kind, m in zip(["HumanMessage", "AIMessage"] * 2, TWO, strict=True)
        ]
    ],
    "LangChain's stored messages": [
        {
            "session_id": "s",
            "message": json.dumps({"type": kind, "data": {"content": m["content"]}}),
        }
        for kind, m in zip(["human", "ai"] * 2, TWO, strict=True)
    ],
    "markup in a text": [
        [u("q1"), a("secret</think>r1"), u("q2"), a('<tool_call>{"a": 1}</tool_call>'), a("r2")]
    ],
    "cumulative requests": [
        {"messages": TWO[:1], "response": "<think>secret</think>r1"},
        {"messages": TWO[:3], "response": "r2"},
    ],
    "cumulative requests, the newest first": [
        {"id": "g2", "input": TWO[:3], "output": a("r2")},
        {"id": "g1", "input": TWO[:1], "output": a("r1")},
    ],
    "requests with a tool between": [
        {"messages": TWO[:3], "response": a(None, tool_calls=[CALL])},
        {
            "messages": [*TWO[:3], a(None, tool_calls=[CALL]), {"role": "tool", "content": "x"}],
            "response": "r2",
        },
    ],
    "requests with a window": [
        {"sessionId": "s", "input": TWO[:1], "output": "r1"},
        {"sessionId": "s", "traceId": "t", "type": "SPAN", "input": "x", "output": "secret"},
        {"sessionId": "s", "input": TWO[1:3], "output": "r2"},
    ],
    "snapshots": [{"thread_id": "s", "messages": TWO[:2]}, {"thread_id": "s", "messages": TWO}],
    "an edit and a regeneration": [
        {
            "chat_messages": [
                node("0", "root", u("draft")),
                node("1", "root", u("q1")),
                node("2", "1", a("draft")),
                node("3", "1", a("r1")),
                node("4", "3", u("q2")),
                node("5", "4", a("r2")),
            ]
        }
    ],
    "a ranked tree in rows": [
        node("p", None, u("q1")),
        node("b", "p", a("r1", rank=0)),
        node("c", "b", u("q2")),
        node("d", "c", a("r2")),
        node("w", "p", a("worse", rank=1)),
    ],
    "a nested tree": [
        {
            "message_tree_id": "t",
            "prompt": u(
                "q1",
                replies=[a("r1", rank=0, replies=[u("q2", replies=[a("r2")])]), a("x", rank=1)],
            ),
        }
    ],
    "parents that only mark the question": [
        node(f"m{n}", f"m{n - 1}" if n % 2 else None, m) | {"chat_id": "c"}
        for n, m in enumerate(TWO)
    ],
    "a hidden message": [
        {"is_user": True, "mes": "q1"},
        {"is_user": False, "is_system": True, "mes": "secret"},
        {"is_user": False, "mes": "r1"},
        {"is_user": True, "mes": "q2"},
        {"is_user": False, "mes": "r2"},
    ],
    "shuffled rows": "Chat ID;Turn;Speaker;Text\nc;4;Bot;r2\nc;1;User;q1\nc;3;User;q2\nc;2;Bot;r1",
    "rows, the newest first": "time,role,text\n"
    + "".join(
        f"2026-01-01T10:0{n // 2},{m['role']},{m['content']}\n" for n, m in [*enumerate(TWO)][::-1]
    ),
    "a row for each exchange": "session_id,user_message,bot_response\ns,q1,r1\ns,q2,r2",
    "Cohere's call": [
        {
            "chat_history": [
                {"role": "USER", "message": "q1"},
                {"role": "CHATBOT", "message": "r1"},
            ],
            "message": "q2",
            "text": "r2",
        }
    ],
    "a list as pandas writes it": f'id,messages\n1,"{TWO}"',
}


@pytest.mark.parametrize("layout", ONE_CONVERSATION)
def test_each_reply_is_read_once_with_its_prompt(layout, log):
    assert turns(log(ONE_CONVERSATION[layout])) == [[("q1", "r1"), ("q2", "r2")]]


ROWS = [m | {"conversation_id": n // 2} for n, m in enumerate(TWO)]
# Each is the conversation q1, r1 and the conversation q2, r2.
TWO_CONVERSATIONS = {
    "interleaved rows": [ROWS[0], ROWS[2], ROWS[3], ROWS[1]],
    "a list on each line": [TWO[:2], TWO[2:]],
    "wrapped conversations": [{"conversations": [{"messages": TWO[:2]}, {"messages": TWO[2:]}]}],
    "wrapped lists": [{"conversations": [TWO[:2], TWO[2:]]}],
    "wrapped rows": [{"messages": ROWS}],
    "a key for each": [{"a": TWO[:2], "b": {"messages": TWO[2:]}}],
    "an id under another name": "case_id,role,text\n7,user,q1\n7,bot,r1\n8,user,q2\n8,bot,r2",
    "a column that tells users apart": "who,role,text\nA,user,q1\nA,bot,r1\nB,user,q2\nB,bot,r2",
    "turns that start over": "turn,role,text\n1,user,q1\n2,bot,r1\n1,user,q2\n2,bot,r2",
    "one id for two versions": (
        "chat_id,version,role,text\nc,,user,q1\nc,1,bot,r1\nc,,user,q2\nc,2,bot,r2"
    ),
    "pairs": "Prompt,Response\nq1,r1\nq2,r2",
}


@pytest.mark.parametrize("layout", TWO_CONVERSATIONS)
def test_conversations_are_not_merged(layout, log):
    path = log(TWO_CONVERSATIONS[layout])
    assert turns(path) == [[("q1", "r1")], [("q2", "r2")]]
    assert len({each.id for each in read_conversations(path)}) == 2


def test_a_long_conversation_does_not_keep_the_others_in_memory(log, monkeypatch):
    path = log("chat_id,role,text\na,user,q\nb,bot,r\nc,bot,r\na,bot,r")
    assert [each.id for each in read_conversations(path)] == ["a", "b", "c"]
    monkeypatch.setattr(reader, "_MOST_HELD", 1)
    assert [each.id for each in read_conversations(path)] == ["b", "c", "a"]


def test_two_users_who_start_alike_stay_two(log):
    start = {"messages": TWO[:1], "response": "r1"}
    found = turns(log([start, start, {"messages": TWO[:3], "response": "r2"}]))
    assert sorted(map(len, found)) == [1, 2]


def test_a_reply_that_never_came_is_kept_as_empty(log):
    records = [
        {"messages": [u("q")], "response": None},
        {"messages": [u("q")], "response": {"error": {"message": "overloaded"}}},
        {"messages": [u("q"), a("<think>cut off")]},
        {"prompt": "q", "response": ""},
    ]
    assert turns(log(records)) == [[("q", "")]] * 4
    assert turns(log([{"text": ""}, {"text": "r"}])) == [[("", "")], [("", "r")]]


def test_a_reply_in_json_stays_text(log):
    reply = '{"type": "order", "text": "Two teas."}'
    assert turns(log([{"prompt": "q", "response": reply}])) == [[("q", reply)]]


def test_ids_columns_and_the_system_message_are_kept(log):
    record = {"id": 7, "Bot Version": 1.10, "metadata": {"warm": "high"}, "system": "Be kind."}
    (found,) = read_conversations(log([record | {"messages": TWO}]))
    assert (found.id, found.said_by("system")) == ("7", ("Be kind.",))
    assert found.columns == {"id": "7", "bot_version": "1.1", "warm": "high"}


def test_a_label_on_one_row_holds_for_that_reply_only(write):
    grid = [["chat_id", "date", "role", "text", "warm"]]
    grid += [["c", datetime(2026, 1, 2), m["role"], m["content"], None] for m in TWO]
    grid[-1][-1] = 5
    (found,) = read_conversations(write("log.xlsx", grid))
    assert [turn.columns["warm"] for turn in found.turns] == ["", "5"]
    assert (found.id, found.columns["date"]) == ("c", "2026-01-02T00:00:00")


def test_bare_texts_are_replies_or_one_script(log, write):
    path = log("text,type\nOne,reasoning\nTwo,email")
    assert turns(write("one.csv", "text\nYes, it is.")) == [[("", "Yes, it is.")]]
    assert turns(path) == [[("", "One")], [("", "Two")]]
    scripts = {
        path: {"log": ("One", "Two")},
        write("s.txt", "One\n\nTwo\n"): {"s": ("One", "Two")},
        write("t.csv", "topic,turn,user\nTea,2,b\ntea,1,a\nx,1,c"): {
            "tea": ("a", "b"),
            "x": ("c",),
        },
        write("u.jsonl", '{"turns": ["a", "b"]}\n{"turns": ["c"]}'): {"1": ("a", "b"), "2": ("c",)},
    }
    for file, expected in scripts.items():
        assert {c.id: c.said_by("user") for c in read_conversations(file, "user")} == expected


def test_a_folder_and_a_compressed_file(write):
    write("logs/a.json", json.dumps(TWO[:2]))
    path = write("logs/b.jsonl.gz", gzip.compress(json.dumps({"messages": TWO[2:]}).encode()))
    assert turns(path.parent) == [[("q1", "r1")], [("q2", "r2")]]


@pytest.mark.parametrize("suffix", ["eval", "json"])
def test_an_inspect_log_has_a_conversation_for_each_sample(suffix, tmp_path):
    reply = [ContentReasoning(reasoning="secret"), ContentText(text="r")]
    said = [ChatMessageUser(content="q"), ChatMessageAssistant(content=reply)]
    sample = EvalSample(id="s", epoch=1, input="q", target="", messages=said)
    dataset = EvalDataset(samples=1, sample_ids=["s"])
    spec = EvalSpec(created="2026-01-01", task="t", dataset=dataset, model="m", config=EvalConfig())
    write_eval_log(EvalLog(eval=spec, status="success", samples=[sample]), tmp_path / f"a.{suffix}")
    assert turns(tmp_path / f"a.{suffix}") == [[("q", "r")]]


def test_a_file_is_the_same_wherever_its_chunks_end(write, monkeypatch):
    records = [{"id": n, "score": float("nan"), "messages": TWO} for n in range(9)]
    path = write("log.json", json.dumps(records, indent=1))
    whole = list(read_conversations(path))
    for size in (1, 7, 50):
        monkeypatch.setattr(tables, "_CHUNK", size)
        assert list(read_conversations(path)) == whole
    with pytest.raises(InputError, match="line 3, column 8: not valid JSON"):
        turns(write("bad.jsonl", '{"text": "a"}\n{"text": "b"}\n{"a": 1]'))
    assert len(whole) == 9


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ([{"messages": [{"role": "wizard", "content": "x"}]}], 'line 1: the role is "wizard"'),
        ("role,text\nuser,q\nWren,r", 'row 3: the role is "Wren"'),
        ("role,text\nuser,q\n,r", "row 3: the role is empty"),
        ("author,text\nAnn,q\nbot,r", 'row 2: the role is "Ann"'),
        ("who,said\nbot,Hello\nuser,q", "no header is known"),
        ("speaker,line\nbot,Hello\nuser,q", 'lacks its content, and has "speaker", "line"'),
        ("who,text\nuser,q\nbot,r", "who seems to say who speaks"),
        ("chat_id,role,text\nc,user,q\n,bot,r", "row 3: the conversation is empty"),
        ([{"messages": ["q", "r"]}], '"q" has no role'),
        ([{"messages": [{"role": "assistant", "words": "r"}]}], "lacks its content"),
        ([{"messages": [a([{"type": "aside", "text": "r"}])]}], 'the type "aside"'),
        ([{"notes": "r"}], 'no text and no list of messages among "notes"'),
        ("text\n", "no conversation"),
        ([{"messages": [a(json.loads("[" * 600 + "]" * 600))]}], "nested too deeply"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_log_that_cannot_be_read_names_the_cause(content, message, log):
    with pytest.raises(InputError, match=message):
        turns(log(content))


@pytest.mark.parametrize(
    "content",
    [
        [{"text": "<s>[INST] <<SYS>>Be kind.<</SYS>> Hi? [/INST] Hello. </s>"}],
        [{"text": "<start_of_turn>user\nHi?<end_of_turn>\n<start_of_turn>model\nHello."}],
        [{"text": "<|user|>\nHi?</s>\n<|assistant|>\nHello.</s>"}],
        [{"text": "<|start_header_id|>user<|end_header_id|>Hi?<|eot_id|>"
                  "<|start_header_id|>assistant<|end_header_id|>Hello.<|eot_id|>"}],
        [{"text": "Below is an instruction.\n\n### Instruction:\nHi?\n\n### Response:\nHello."}],
        [{"text": "[10:01] User: Hi?\n[10:02] Bot: Hello."}],
        [{"text": "You said:\nHi?\nChatGPT said:\nHello."}],
        [{"input": "Hi?", "actual_output": "Hello.", "expected_output": "Hey."}],
        "prompt,answer,model_answer\nHi?,Hey.,Hello.",
        "inbound,text\nTrue,Hi?\nFalse,Hello.",
        "role,text,private\ncustomer,Hi?,false\nagent,A regular.,true\nagent,Hello.,false",
    ],
)  # fmt: skip
def test_only_what_the_bot_said_is_its_reply(content, log):
    assert turns(log(content)) == [[("Hi?", "Hello.")]]


@pytest.mark.parametrize(
    "content",
    ["author,content\nalice,Hi?\nHelpBot,Hello.", [{"text": "Hi?"}, {"text": "Ho", "bot_id": "B"}]],
)
def test_a_channel_of_people_and_a_bot_is_not_all_the_bot_s(content, log):
    with pytest.raises(InputError, match="seems to say who speaks"):
        turns(log(content))
