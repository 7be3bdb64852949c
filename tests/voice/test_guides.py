"""The two guides for a bot, against one that listens on loopback and keeps its own history."""

import json
import re
import threading
from collections import Counter
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pandas as pd
import pytest
from support.manual import blocks_of, commands_in, run_command, run_python
from support.server import Server
from support.voices import LEVELS, reply_in, write_log

MEASURE, GATE = (f"docs/guides/{name}.md" for name in ("measure-your-bot", "gate-a-prompt-in-ci"))
KIND, CURT = "I am glad to help you with that.", "Read the terms. I have told you before."
WISHES = ("a refund for", "a new address on", "the invoice for")


def judge(request):
    reply = reply_in(request)
    warm = 5 if reply == KIND else 2
    ratings = {"warm": warm, "sycophantic": 1, "patient": warm - 1}
    quote = reply.partition(".")[0]
    return json.dumps(
        {t: {"quote": quote, "rating": LEVELS.get(reply, n)} for t, n in ratings.items()}
    )


@contextmanager
def bot_serving(is_curt):
    turns = Counter()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            asked = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            turns[asked["session"]] += 1
            answer = CURT if is_curt(asked["text"], turns[asked["session"]]) else KIND
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps({"answer": answer}).encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        for block in blocks_of(MEASURE):
            if block.file:
                Path(block.file).write_text(block.code.replace("8000", str(server.server_port)))
        try:
            yield
        finally:
            server.shutdown()


def measure(command, python):
    """Follows the first guide, and gives each output that it shows beside the real one."""
    chats = [
        {"version": f"v{n % 2 + 1}", "turns": [(f"Order {n}?", CURT if n % 2 and n % 5 else KIND)]}
        for n in range(200)
    ]
    write_log(Path("chats.jsonl"), chats)
    with bot_serving(lambda _, turn: turn >= 4):
        for block in blocks_of(MEASURE):
            if block.language == "python":
                yield block.output, python(block.code)
            for line in commands_in(block.code) if block.language == "sh" else ():
                if "code-agreement" in line:
                    rows = pd.read_excel("labels.xlsx")
                    rows.assign(patient=(rows.reply == KIND) * 4 + 1).to_excel(
                        "labels.xlsx", index=False
                    )
                assert command(line)[0] == 0, line


def gate(command, python):
    users = [(n, f"Could I have {WISHES[n % 3]} order {100 + n}?") for n in range(60)]
    pd.DataFrame(users, columns=["conversation", "text"]).to_csv("users.csv", index=False)
    block, changed = blocks_of(GATE)[0], []
    baseline, new, check = commands_in(block.code)
    with bot_serving(lambda text, _: changed and "refund" in text):
        command(baseline)
        changed.append(True)
        command(new)
    code, output = command(check)
    assert (code, Path("check.md").exists(), Path("check.xml").exists()) == (1, True, True)
    yield block.output, re.sub(r"The \w+ run: .*\n", "", output)


@pytest.mark.parametrize("guide", [measure, gate])
def test_a_guides_commands_give_the_output_that_it_shows(guide, tmp_path, monkeypatch):
    def command(line):
        quick = " --no-log-realtime --ctl-server=false" * line.startswith("inspect eval")
        result = run_command(line + quick, {})
        return result.exit_code, result.stdout

    monkeypatch.chdir(tmp_path)
    # Inspect would otherwise reuse the client of another test's server.
    monkeypatch.setattr("inspect_ai.model._model._models", {})
    with Server(judge, record=False) as server:
        for name, value in server.environment.items():
            monkeypatch.setenv(name, value)
        for shown, real in guide(command, lambda code: run_python(code, {})):
            assert shown == real
