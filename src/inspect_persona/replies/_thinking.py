"""Separate a model's reasoning from its reply."""

from functools import lru_cache

from ._pattern import Pattern

_NAME = (
    r"[\w:-]{0,20}?(?P<name>think|thought|reason|reflect|scratch|analysis|monologue|deliberat"
    r"|inner_)[\w-]{0,20}+"
)
_TURN = r"(?:<\|end\|>\s?)?(?:<\|(?:start|begin)\|>assistant)?"
_TAG = Pattern(
    # A tag is known by a word in its name, whatever its brackets: <seed:think>, [THINK].
    rf"(?:<\|?|◁|\[(?=/|think\]|(?-i:[A-Z_]++\])))/?{_NAME}(?: [^<>\n]{{0,200}}(?=>))?\|?[>▷\]]"
    # Channels (gpt-oss, Gemma), also as they read once a server has dropped the special tokens.
    rf"|(?P<final>{_TURN}<\|channel\|?>\s?final(?:[^\n]{{0,40}}?<\|message\|>)?|{_TURN}<\|content\|>"
    r"|</?channel\|>|<unused95>|\[begin final response\]|\.\.\.done thinking\."
    r"|(?-i:assistant\s?final(?!ly|i[sz])(?: ?json)?|\Afinal(?=[A-Z\d{*(])|Here is my response:))"
    rf"|(?P<channel>{_TURN}<\|channel\|?>|<unused94>|(?-i:assistant(?:analysis|commentary)"
    r"|\A(?:analysis(?!:| [a-z])|thought\n(?!\{|\S{1,3}\Z)|Thinking\.\.\.\n(?=(?s:.*)done thinking)"
    r"|Here is my thought process:|Here are my reasoning steps:)))"
)
_CLOSES = Pattern(r"\W{1,3}(?:(?<=/)|end|stop)|\S*(?:_end|_suffix)\W|<\w++\|>")


# Several readers ask about one reply in turn.
@lru_cache(maxsize=4)
def without_thinking(reply: str) -> str:
    """Remove a model's thinking from its reply: `<think>` blocks, their like, and channels.

    A block that is never closed runs to the end. A closing tag on its own ends a block that
    began with the reply, because many chat templates write the opening tag themselves.

    Args:
        reply: The model's text.

    Returns:
        The rest of the reply, without white space at its ends.
    """
    reply = reply.strip()
    kept: list[str] = []
    opened: list[str] = []
    position = 0
    for tag in _TAG.re.finditer(reply):
        if tag[0] == "Here is my response:" and not reply.startswith("Here is my thought"):
            # These words end Granite's thinking, and are ordinary prose from any other model.
            continue
        name = (tag["name"] or "channel").lower()
        if tag["channel"] or (tag["name"] and not _CLOSES.re.match(tag[0])):
            if not opened:
                kept.append(reply[position : tag.start()])
            # Thinking that mentions its own tag does not open a second block.
            if name not in opened[:1]:
                opened.append(name)
        elif not opened:
            kept.clear()
        elif tag["final"] or name == opened[0]:
            opened.clear()
        else:
            opened.pop()
        position = tag.end()
    if not opened:
        kept.append(reply[position:])
    return "".join(kept).strip()
