"""Questions: public sets, users' files and model-written sets, and drawing from them."""

from ._load import load_questions as load_questions
from ._question import Answers as Answers
from ._question import Question as Question
from ._question import QuestionSet as QuestionSet
from ._question import draw as draw
from ._question import question_id as question_id
