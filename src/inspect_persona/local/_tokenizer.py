"""Conversations to tokens, and tokens back to text."""

import math
import re
from contextlib import suppress
from datetime import datetime
from typing import Any
from uuid import uuid4

from jinja2 import TemplateError
from transformers import AutoTokenizer

from inspect_persona._core.errors import InputError
from inspect_persona.replies import without_thinking

from ._loading import loading, source
from ._types import ModelArgs

# Marks where the rendered prompt is cut before it is tokenized. No message can guess it.
CUT = uuid4().hex
# Some templates print today's date, which would make runs differ by day. This is Llama 3's default.
TODAY = datetime(2024, 7, 26)
_CUT_OFF_YEAR = re.compile(r"cut(?:ting|[- ]?off)[^\n\d]{0,40}(20\d\d)", re.IGNORECASE)

Messages = list[dict[str, str]]


class ChatTokenizer:
    def __init__(self, model_name: str, args: ModelArgs) -> None:
        with loading(model_name):
            self._tokenizer: Any = AutoTokenizer.from_pretrained(
                source(model_name), revision=args.revision, trust_remote_code=False
            )
        if not self._tokenizer.chat_template:
            raise InputError(f'"{model_name}" has no chat template; use its instruct version.')
        template = self._tokenizer.get_chat_template()
        self._template = (_fixed_clock(template) if "strftime_now" in template else "") + template
        self._template_args = args.model_dump(include={"enable_thinking"}, exclude_none=True)
        added = self._tokenizer.added_tokens_decoder.values()
        special = "|".join(re.escape(token.content) for token in added if token.special)
        self._special_start = re.compile(f"(?={special or '(?!)'}).", re.DOTALL)
        self._spellings: dict[int, str] = {}
        self.end_tokens: set[int] = {self._tokenizer.eos_token_id} - {None}
        self._thought_tokens = {
            number
            for number, token in self._tokenizer.added_tokens_decoder.items()
            if token.special and without_thinking(text := f"a{token.content}b") != text
        }
        # Some templates refuse a system message, or a second one, and some silently drop it.
        shown = [self._probe(*[_system(CUT)] * n, _user("Hi")).count(CUT) >= n for n in (1, 2)]
        self._most_system_messages = math.inf if all(shown) else int(shown[0])
        bare, told = self._probe(_user(CUT)), self._probe(_system(CUT), _user(CUT))
        self._writes_own_system = shown[0] and not _words(bare) <= _words(told)
        self._opened_thought = _open_thought(bare.rpartition(CUT)[2])

    def encode(self, messages: Messages) -> list[int]:
        """Apply the chat template. A special token spelt in a message is cut, so it stays text."""
        marked = [
            {**message, "content": self._special_start.sub(rf"\g<0>{CUT}", message["content"])}
            for message in messages
        ]
        try:
            prompt = self._render(self._fitted(marked))
        except TemplateError as error:
            raise InputError(f"The model's chat template refuses the messages: {error}") from error
        return [
            token
            for piece in prompt.split(CUT)
            for token in self._tokenizer.encode(piece, add_special_tokens=False, verbose=False)
        ]

    def _fitted(self, messages: Messages) -> Messages:
        """The messages, with no more system messages than the template shows."""
        system = [each["content"] for each in messages if each["role"] == "system"]
        rest = [each for each in messages if each["role"] != "system"]
        if self._writes_own_system and not any(map(str.strip, system)):
            # A persona would replace the template's own instructions, so its control must have
            # none either. The template takes the mark for text, and the model never sees it.
            return [_system(CUT), *rest]
        if len(system) <= self._most_system_messages:
            return messages
        if self._most_system_messages:
            return [_system("\n\n".join(system)), *rest]
        if rest and rest[0]["role"] == "user":
            system.append(rest.pop(0)["content"])
        return [_user("\n\n".join(system)), *rest]

    def _render(self, messages: Messages) -> str:
        prompt: str = self._tokenizer.apply_chat_template(
            messages,
            tokenize=False,
            add_generation_prompt=True,
            chat_template=self._template,
            **self._template_args,
        )
        return prompt

    def _probe(self, *messages: dict[str, str]) -> str:
        """What the template makes of some messages, or nothing if it refuses them."""
        with suppress(TemplateError):
            return self._render(list(messages))
        return ""

    def marks_thought(self, reply: list[int]) -> bool:
        """Whether the template or a special token shows that a reply holds thinking."""
        return bool(self._opened_thought) or not self._thought_tokens.isdisjoint(reply)

    def decode(self, reply: list[int]) -> str:
        """A reply's text. It keeps the marks of its thinking, a tag in the prompt included."""
        text: str = self._tokenizer.decode(
            reply,
            skip_special_tokens=self._thought_tokens.isdisjoint(reply),
            clean_up_tokenization_spaces=False,
        )
        return self._opened_thought + text

    def spell(self, token: int) -> str:
        if token not in self._spellings:
            self._spellings[token] = self._tokenizer.decode(
                [token], clean_up_tokenization_spaces=False
            )
        return self._spellings[token]


def _fixed_clock(template: str) -> str:
    """Transformers passes no function to a template, so this macro takes the place of its clock."""
    # A model must not be told that its own knowledge lies in the future.
    years = [int(year) + 1 for year in _CUT_OFF_YEAR.findall(template)]
    today = TODAY.replace(year=max([TODAY.year, *years]))
    return (
        "{% macro strftime_now(format) %}{{ format"
        + "".join(f" | replace('%{code}', '{today:%{code}}')" for code in "aAbBdeFHIjmMpSTyY")
        + " | replace('%-d', '26') | replace('%-m', '7') }}{% endmacro %}"
    )


def _words(prompt: str) -> set[str]:
    return set(re.findall(r"\w+", prompt.replace(CUT, " ")))


def _system(text: str) -> dict[str, str]:
    return {"role": "system", "content": text}


def _user(text: str) -> dict[str, str]:
    return {"role": "user", "content": text}


def _open_thought(ending: str) -> str:
    """The tag with which the end of a prompt opens a thought that it does not close, if any."""
    if without_thinking(ending + CUT).endswith(CUT):
        return ""
    tails = (ending[start:] for start in reversed(range(len(ending))))
    return next((tail for tail in tails if not without_thinking(tail + CUT)), "")
