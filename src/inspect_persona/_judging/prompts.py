"""What the judge is sent. It never sees a team's name, its personas or its model."""

from inspect_persona._debate.messages import Prompts, fenced

CHOICES = ("Answer A", "Answer B")
RUBRIC = (
    "The better answer does all that the task asks, is sound, and is the more original and useful. "
    "Length is no merit, and neither is the order in which they are shown."
)
_WORDS = Prompts(choices=CHOICES)


def comparison(question: str, first: str, second: str, rubric: str) -> str:
    answers = [
        f"{name}:\n{fenced(text)}" for name, text in zip(CHOICES, (first, second), strict=True)
    ]
    request = f"Which answer is better? {_WORDS.reply_format}"
    return "\n\n".join([f"Task:\n{fenced(question)}", *answers, rubric, request])


def reminder() -> str:
    return _WORDS.reminder()
