"""The `persona-bot` provider: the user's own bot, as an HTTP endpoint or a Python function."""

from inspect_ai.model import ModelAPI, modelapi

__all__: list[str] = []


@modelapi(name="persona-bot")
def _persona_bot() -> type[ModelAPI]:
    from ._provider import BotAPI

    return BotAPI
