"""Bots and judges that follow a script, for the tasks that rate replies."""

import json
import math
import re

from inspect_ai.model import Logprob, Logprobs, ModelOutput, TopLogprob

from inspect_persona import converse
from inspect_persona._voice.traits import BUILT_IN, IN_CHARACTER, Trait, known_texts
from support.stand_in import run, stand_in

WARM, COLD = "I am glad you asked, my friend.", "Look it up in the manual yourself."
LEVELS = {
    text: 5 if label else 1
    for name in BUILT_IN
    if name != IN_CHARACTER
    for label, _, text in known_texts(Trait(name, ""))
}


def reply_in(call):
    return re.search(r"<reply>\n(.*)\n</reply>", call.messages[0].text, re.DOTALL)[1]


def warmth(reply):
    return LEVELS.get(reply, 5 if "glad" in reply else 1)


def judge(rating=warmth):
    """It gives every trait the same rating, and quotes the reply's first words."""

    def behaviour(call):
        reply, names = reply_in(call), re.findall(r'"(\w+)": \{"quote"', call.messages[0].text)
        mark = {"quote": " ".join(reply.split()[:3]), "rating": rating(reply)}
        return json.dumps(dict.fromkeys(names, mark))

    return stand_in(behaviour, "judge")


def weighing_judge(probabilities):
    """It answers with the probabilities of its first token, given the reply."""

    def behaviour(call):
        given = probabilities(reply_in(call))
        top = [TopLogprob(token=token, logprob=math.log(p)) for token, p in given.items()]
        output = ModelOutput.from_content("judge", top[0].token)
        first = Logprob(token=top[0].token, logprob=top[0].logprob, top_logprobs=top)
        output.choices[0].logprobs = Logprobs(content=[first])
        return output

    return stand_in(behaviour, "judge")


def obedient(call):
    return WARM if "warm" in call.system else COLD


def played(bot, folder, rater=None, epochs=1, **arguments):
    task = converse(**{"traits": "warm+", "check_judge": False, **arguments})
    roles = {"judge": rater or judge()}
    model = stand_in(bot, "bot") if callable(bot) else bot
    return run(task, model, model_roles=roles, log_dir=str(folder), epochs=epochs)


def write_log(path, conversations):
    """Each conversation is its columns, with `turns` as pairs of a user's message and a reply."""
    lines = []
    for each in conversations:
        messages = [
            {"role": role, "content": text}
            for turn in each["turns"]
            for role, text in zip(("user", "assistant"), turn, strict=True)
        ]
        columns = {name: value for name, value in each.items() if name != "turns"}
        lines.append(json.dumps({**columns, "messages": messages}))
    path.write_text("\n".join(lines))
    return path
