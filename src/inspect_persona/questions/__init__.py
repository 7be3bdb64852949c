"""Multiple-choice questions: MMLU, users' files and a practice set, and drawing from them."""

from ._draw import draw
from ._load import load_questions
from ._question import Question, QuestionSet

__all__ = ["Question", "QuestionSet", "draw", "load_questions"]
