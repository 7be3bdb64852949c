"""A loopback server for OpenAI's chat completions and Responses, and Anthropic's messages.

    with Server(steady(instrument)) as server:
        run(big_five(), server.model("openai/gpt-4o"))

The reply function gets a `Request`, which is a stand-in's `Call` too, so the same respondents
serve both. It returns a string, a `Completion` or a `Fault`. A token is a word.
"""

import json
import math
import random
import socket
import socketserver
import threading
from collections import namedtuple
from contextlib import suppress
from dataclasses import dataclass, field
from types import SimpleNamespace

from inspect_ai.model import GenerateConfig, get_model

from support.stand_in import Call

API_KEY = "sk-loopback-7f3a9c2e51d84b60"

Message = namedtuple("Message", "role text")


class Request(Call):
    def __init__(self, path, headers, raw):
        self.path, self.headers, self.raw, self.body = path, headers, raw, json.loads(raw)
        body = self.body
        turns = body.get("messages") or body.get("input")
        if isinstance(turns, str):
            turns = [{"role": "user", "content": turns}]
        if body.get("system"):
            turns = [{"role": "system", "content": body["system"]}, *turns]
        messages = [
            Message(turn["role"].replace("developer", "system"), _text(turn["content"]))
            for turn in turns
            if "role" in turn
        ]
        super().__init__(messages, SimpleNamespace(seed=body.get("seed")))

    @property
    def random(self):
        # Two of the three APIs take no seed, and a reply must still be the same when asked again.
        return random.Random(self.body.get("seed", repr(self.messages)))


def _text(content):
    return content if isinstance(content, str) else "".join(p.get("text", "") for p in content)


@dataclass
class Completion:
    text: str = ""
    stop: str = "stop"
    """`stop`, `length` or `filter`; anything else is sent as it is."""
    reasoning: str = ""
    probabilities: dict | None = None
    """Of the first token. Sent only where the request asks for them."""
    cached_tokens: int = 0
    input_tokens: int | None = None
    """Cached ones included. The request's words by default."""


@dataclass
class Fault:
    status: int
    body: dict | None = None
    headers: dict = field(default_factory=dict)


DROP = Fault(0)
"""Closes the connection without a reply."""
HANG = Fault(1)
"""Says nothing until the client gives up."""
CUT = Fault(2)
"""Closes the connection in the middle of a reply."""


def error(status, message, headers=None, **fields):
    """An error in the envelope that both vendors use."""
    details = {"message": message, "type": "invalid_request_error", **fields}
    return Fault(status, {"type": "error", "error": details}, headers or {})


class Server:
    """Serves while it is entered.

    Args:
        reply: Answers a `Request`. It is called from many threads.
        faults: What to send instead, by the number of the request, from 1.
        record: Whether to keep every request in `requests`. They are always counted in `count`.
    """

    def __init__(self, reply, faults=None, record=True):
        self.reply, self.faults, self.requests, self.count = reply, faults or {}, [], 0
        # Answers a path that is none of the three APIs.
        self.other = lambda path, headers, raw: error(404, f"No such path: {path}")
        self._record, self._lock, self._connections = record, threading.Lock(), set()
        self._listener = _Listener(("127.0.0.1", 0), _Connection)
        self._listener.owner = self
        self.url = f"http://127.0.0.1:{self._listener.server_address[1]}"

    def __enter__(self):
        threading.Thread(target=self._listener.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._listener.shutdown()
        self._listener.server_close()
        for connection in list(self._connections):
            with suppress(OSError):  # The client may have closed it first.
                connection.shutdown(socket.SHUT_RDWR)

    def model(self, name, args=None, **config):
        """A real client of this server, such as `anthropic/claude-sonnet-4-5`."""
        return get_model(
            name,
            base_url=self.url if name.startswith("anthropic/") else f"{self.url}/v1",
            api_key=API_KEY,
            config=GenerateConfig(**config),
            memoize=False,
            **(args or {}),
        )

    @property
    def environment(self):
        """Variables that point `openai/`, `anthropic/` and `openai-api/loopback/` here."""
        urls = {"OPENAI": f"{self.url}/v1", "LOOPBACK": f"{self.url}/v1", "ANTHROPIC": self.url}
        keys = {f"{service}_API_KEY": API_KEY for service in urls}
        return keys | {f"{service}_BASE_URL": url for service, url in urls.items()}

    def _answer(self, path, headers, raw):
        render = _APIS.get(path.partition("?")[0].removeprefix("/v1"))
        if render is None:
            return self.other(path, headers, raw)
        request = Request(path, headers, raw)
        with self._lock:
            self.count += 1
            fault = self.faults.get(self.count)
            if self._record:
                self.requests.append(request)
        reply = self.reply(request) if fault is None else fault
        if isinstance(reply, Fault):
            return reply
        return render(request, Completion(reply) if isinstance(reply, str) else reply)


class _Listener(socketserver.ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 1024


class _Connection(socketserver.StreamRequestHandler):
    # Not http.server, whose header parser would cost more than all the rest.
    disable_nagle_algorithm = True

    def handle(self):
        connections = self.server.owner._connections
        connections.add(self.connection)
        try:
            while self._serve_one():
                pass
        except ConnectionError:  # Clients give up, and are killed.
            pass
        finally:
            connections.discard(self.connection)

    def _serve_one(self):
        if not (start := self.rfile.readline()):
            return False
        headers = {}
        while line := self.rfile.readline().strip():
            name, _, value = line.decode().partition(":")
            headers[name.lower()] = value.strip()
        length = int(headers.get("content-length", 0))
        if len(raw := self.rfile.read(length)) < length or not headers:
            return False
        answer = self.server.owner._answer(start.split()[1].decode(), headers, raw)
        if answer is HANG:
            self.rfile.read()
        elif answer is CUT:
            self.wfile.write(_http(200, json.dumps({"id": "x" * 40}))[:-20])
        elif answer is DROP:
            pass
        elif isinstance(answer, Fault):
            self.wfile.write(_http(answer.status, json.dumps(answer.body), answer.headers))
        elif isinstance(answer, list):
            self.wfile.write(_http(200, "".join(map(_event, answer)), kind="text/event-stream"))
        else:
            self.wfile.write(_http(200, answer if isinstance(answer, str) else json.dumps(answer)))
        return answer not in (HANG, CUT, DROP)


def _http(status, text, headers=None, kind="application/json"):
    body = text.encode()
    lines = {"Content-Type": kind, "Content-Length": len(body), **(headers or {})}
    head = "".join(f"{name}: {value}\r\n" for name, value in lines.items())
    return f"HTTP/1.1 {status} \r\n{head}\r\n".encode() + body


def _event(data):
    name = f"event: {data['type']}\n" if "type" in data else ""
    return f"{name}data: {json.dumps(data)}\n\n"


def _counts(request, reply):
    """Input, output and reasoning tokens; the output includes the reasoning."""
    read = reply.input_tokens
    if read is None:
        read = sum(len(message.text.split()) for message in request.messages)
    thought = len(reply.reasoning.split())
    return read, len(reply.text.split()) + thought, thought


def _logprobs(request, reply):
    if not (request.body.get("top_logprobs") and reply.probabilities):
        return None
    top = [
        {"token": token, "logprob": math.log(share), "bytes": list(token.encode())}
        for token, share in sorted(reply.probabilities.items(), key=lambda each: -each[1])
    ]
    return [top[0] | {"top_logprobs": top[: request.body["top_logprobs"]]}]


def _chat(request, reply):
    read, written, thought = _counts(request, reply)
    message = {"role": "assistant", "content": reply.text or None}
    if reply.reasoning:
        message["reasoning_content"] = reply.reasoning
    logprobs = _logprobs(request, reply) if request.body.get("logprobs") else None
    choice = {
        "index": 0,
        "finish_reason": {"filter": "content_filter"}.get(reply.stop, reply.stop),
        "logprobs": logprobs and {"content": logprobs},
    }
    usage = {
        "prompt_tokens": read,
        "completion_tokens": written,
        "total_tokens": read + written,
        "prompt_tokens_details": {"cached_tokens": reply.cached_tokens},
        "completion_tokens_details": {"reasoning_tokens": thought},
    }
    head = {"id": "chatcmpl-1", "created": 1, "model": request.body["model"]}
    if not request.body.get("stream"):
        choices = [choice | {"message": message}]
        return head | {"object": "chat.completion", "choices": choices, "usage": usage}
    head["object"] = "chat.completion.chunk"
    return [
        head | {"choices": [choice | {"delta": message}]},
        head | {"choices": [], "usage": usage},
    ]


def _responses(request, reply):
    read, written, thought = _counts(request, reply)
    output = []
    if reply.reasoning:
        summary = [{"type": "summary_text", "text": reply.reasoning}]
        output.append(
            {"type": "reasoning", "id": "rs_1", "summary": summary, "encrypted_content": "sealed"}
        )
    if reply.text:
        wanted = "message.output_text.logprobs" in request.body.get("include", ())
        logprobs = _logprobs(request, reply) if wanted else None
        text = {"type": "output_text", "text": reply.text, "annotations": []}
        message = {"type": "message", "id": "msg_1", "role": "assistant", "status": "completed"}
        output.append(message | {"content": [text | {"logprobs": logprobs or []}]})
    reason = {"length": "max_output_tokens", "filter": "content_filter"}.get(reply.stop)
    response = {
        "id": "resp_1",
        "object": "response",
        "created_at": 1,
        "model": request.body["model"],
        "status": "incomplete" if reason else "completed",
        "incomplete_details": reason and {"reason": reason},
        "output": output,
        "parallel_tool_calls": True,
        "tool_choice": "auto",
        "tools": [],
        "usage": {
            "input_tokens": read,
            "input_tokens_details": {"cached_tokens": reply.cached_tokens, "cache_write_tokens": 0},
            "output_tokens": written,
            "output_tokens_details": {"reasoning_tokens": thought},
            "total_tokens": read + written,
        },
    }
    if not request.body.get("stream"):
        return response
    return [{"type": f"response.{response['status']}", "sequence_number": 0, "response": response}]


def _messages(request, reply):
    read, written, thought = _counts(request, reply)
    blocks = [{"type": "text", "text": reply.text}] if reply.text else []
    if reply.reasoning:
        blocks.insert(0, {"type": "thinking", "thinking": reply.reasoning, "signature": "signed"})
    stops = {"stop": "end_turn", "length": "max_tokens", "filter": "refusal"}
    ending = {"stop_reason": stops.get(reply.stop, reply.stop), "stop_sequence": None}
    usage = {
        # Unlike OpenAI's, this count leaves the cached tokens out.
        "input_tokens": read - reply.cached_tokens,
        "cache_read_input_tokens": reply.cached_tokens,
        "cache_creation_input_tokens": 0,
        "output_tokens": written,
        "output_tokens_details": {"thinking_tokens": thought},
    }
    message = {"id": "msg_1", "type": "message", "role": "assistant", "usage": usage}
    message["model"] = request.body["model"]
    if not request.body.get("stream"):
        return message | ending | {"content": blocks}
    events = [{"type": "message_start", "message": message | {"content": [], "stop_reason": None}}]
    for index, block in enumerate(blocks):
        kind = block["type"]
        delta = {"type": f"{kind}_delta", kind: block[kind]}
        events += [
            {"type": "content_block_start", "index": index, "content_block": block | {kind: ""}},
            {"type": "content_block_delta", "index": index, "delta": delta},
            {"type": "content_block_stop", "index": index},
        ]
    ended = {"type": "message_delta", "delta": ending, "usage": usage}
    return [*events, ended, {"type": "message_stop"}]


_APIS = {"/chat/completions": _chat, "/responses": _responses, "/messages": _messages}
