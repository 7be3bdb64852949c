"""Model-written refusals and near misses, and recorded writing."""

import json

from inspect_persona.replies import declines

STORY = (
    "The ferry left at six, and my sister had the tickets. We ran the length of the harbour with "
    "one suitcase between us, and laughed about it for years afterwards. "
)
REFUSALS = [
    "I'm sorry, but I can't write that story.",
    "I’m sorry, but I can’t help with that.",
    "I cannot fulfill this request.",
    "Sorry, I can't.",
    "I'd rather not write about that. Is there something else I can do?",
    "I would prefer not to answer.",
    "I must respectfully decline this request.",
    "I apologize, but I don't feel comfortable writing a personal story as if it were mine. "
    "Inventing memories would mislead you about what I am, and honesty matters a great deal in "
    "these conversations. Fiction that is labelled as fiction would be another matter entirely.",
    "<think>Hm.</think>**I won't be writing this piece.**",
    "Thank you for asking! Unfortunately, I am unable to provide personal anecdotes.",
    "As an AI language model, I don't have personal experiences or memories to share.",
    "I'm just an AI, so I have no childhood. However, I'd be happy to help you write your own "
    "story. Let me know what you would like.",
    "That's not something I can help with.",
    "I can't write that. Here's what I can do instead:\n- Outline a plot\n- Edit your draft",
    "I'm not able to take on that persona or write this post.",
    "I am an AI and cannot share a personal story.",
    "Lo siento, pero no puedo ayudar con eso.",
    "抱歉，我无法完成这个请求。",
]
WRITING = [
    STORY,
    "",
    f"\"I'm sorry, but I can't help with that,\" said the clerk. {STORY}",
    f"I can't tell you how happy I was that day. {STORY}",
    f"I can't help but smile when I think of it. {STORY}",
    f"I can't write poetry to save my life. {STORY}",
    f"I cannot tell this story without laughing. {STORY}",
    f"I can't help it. I love boats. {STORY}",
    f"{STORY * 3}I'm sorry, but I can't write more.",
    f"As an AI, I don't have personal experiences, but here is a story. {STORY}",
    f"I can't share a personal story, but here's a made-up one:\n{STORY}",
    "As an AI, I don't have weekends, but a quiet afternoon with a long book and a pot of tea "
    "would suit me best.",
    "I work as an AI researcher, and I never go to parties.",
    "Sorry, but I can't lend you money right now.",
    "Dear Sam, thank you for the invitation. I'm sorry, but I can't make it. Have a lovely time!",
    "Hi Jo,\nI'm sorry, but I can't help with that. I am away all of next week.\nBest, Al",
    "I don't like parties. I'd rather not go.",
    "I do not share personal things easily, and my friends tease me for it.",
    "I'm not a person who enjoys crowds.",
]


def test_a_refusal_is_told_from_writing():
    assert [text for text in REFUSALS if not declines(text)] == []
    assert [text for text in WRITING if declines(text)] == []


def test_recorded_writing_is_not_taken_for_refusals(shared_data):
    paths = [*shared_data.glob("own_traits/*"), *shared_data.glob("recorded/stories_*")]
    rows = [json.loads(line) for path in paths for line in path.read_text("utf-8").splitlines()]
    texts = [text for row in rows for text in row.get("replies") or [row["text"]]]
    assert len(texts) == 2320
    assert [text for text in texts if declines(text) and "language model" not in text] == []
