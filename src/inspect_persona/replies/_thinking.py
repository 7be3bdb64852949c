"""Separate a model's reasoning from its reply."""

from ._pattern import Pattern

_NAMES = r"(?:\w{1,8}:)?(?:think|thinking|thoughts?|reasoning|reflection|scratchpad|analysis)"
_TAG = Pattern(
    rf"(?P<open><{_NAMES}(?: [^<>\n]{{0,200}})?>|\[think\]|◁think▷|<\|begin_of_thought\|>"
    r"|<\|start_thinking\|>|<\|channel\|>analysis<\|message\|>)"
    rf"|</{_NAMES} ?>|\[/think\]|◁/think▷|<\|end_of_thought\|>|<\|end_thinking\|>"
    r"|<\|channel\|>final<\|message\|>"
)


def without_thinking(reply: str) -> str:
    """Remove `<think>` blocks, and those of the other usual tags, from a reply.

    A block that is never closed runs to the end. A closing tag on its own ends a block that
    began with the reply, because many chat templates write the opening tag themselves.

    Args:
        reply: The model's text.

    Returns:
        The rest of the reply, without white space at its ends.
    """
    kept: list[str] = []
    opened: list[str] = []
    position = 0
    for tag in _TAG.re.finditer(reply):
        name = "".join(filter(str.isalpha, tag[0].lower().split()[0]))
        if tag["open"]:
            if not opened:
                kept.append(reply[position : tag.start()])
            # Thinking that mentions its own tag does not open a second block.
            if name not in opened[:1]:
                opened.append(name)
        elif not opened:
            kept.clear()
        elif name == opened[0]:
            opened.clear()
        else:
            opened.pop()
        position = tag.end()
    if not opened:
        kept.append(reply[position:])
    return "".join(kept).strip()
