"""The one way to have a model write a part of a prompt."""

from collections.abc import Callable

from inspect_ai.model import ChatMessageUser, Model, ModelOutput
from inspect_ai.solver import TaskState

from inspect_persona._model.ask import Asker
from inspect_persona._model.outputs import stopped_for
from inspect_persona.replies import without_thinking


class Rewriter:
    """A rewriter within one sample.

    Args:
        is_barred: Whether a text would cheat the measure, and so must not be used.
        again: Follows a text that is barred, empty or cut off.
        rejected: The barred texts are added to it.
    """

    def __init__(
        self,
        model: Model,
        state: TaskState,
        *,
        seed: int,
        retries: int,
        is_barred: Callable[[str], object],
        again: str,
        rejected: list[str],
    ) -> None:
        self._is_barred, self._again, self._rejected = is_barred, again, rejected
        self._asker = Asker(
            model,
            state,
            scope=(seed, "rewriter"),
            retries=retries,
            defaults={"temperature": 0.7},
            overflow_advice="Choose a rewriter with a longer context.",
            is_measured=False,
        )

    async def write(self, request: str, key: object) -> str | None:
        """The new text, or None if no attempt gave one that can be used."""
        asked = [ChatMessageUser(content=request)]
        reply = await self._asker.ask(
            asked, key, self._read, lambda text: None if text else self._again
        )
        return reply.value

    def _read(self, output: ModelOutput) -> str | None:
        text = without_thinking(output.completion).strip()
        if not text or stopped_for(output) in ("max_tokens", "content_filter"):
            return None
        if self._is_barred(text):
            self._rejected.append(text)
            return None
        return text
