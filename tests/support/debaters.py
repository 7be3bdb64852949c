"""Debates whose every vote is known in advance."""

import json

from inspect_ai import Task
from inspect_ai.dataset import Sample

from inspect_persona import debate, debate_scorer
from support.stand_in import run, stand_in


def said(letter, explanation="So.", **more):
    return json.dumps({"explanation": explanation, "answer": letter, **more})


def scripted(*scripts, judge=None, confidences=(), padding="", **arguments):
    """Debate one question, whose answer is B, with an agent for each string of votes by round.

    A `?` is an unreadable reply. It gives the log, and each agent's calls.
    """

    def agent(number, letters):
        turns = iter(enumerate(letters))
        more = {"confidence": confidences[number - 1]} if confidences else {}

        def reply(call):
            round, letter = next(turns)
            text = said(letter, f"agent-{number}-round-{round}{padding}", **more)
            return "Hmm." if letter == "?" else f"<think>secret</think>{text}"

        return stand_in(reply)

    roles = {f"agent{n}": agent(n, letters) for n, letters in enumerate(scripts, 1)}
    roles |= {"judge": stand_in(judge)} if judge else {}
    arguments = {"rounds": len(scripts[0]) - 1, "rotate": False, "retries": 0} | arguments
    sample = Sample("Which set is {x}?", choices=["{1}", "{2}", "{3}", "{4}"], target="B")
    task = Task([sample], solver=debate(agents=len(scripts), **arguments), scorer=debate_scorer())
    log = run(task, stand_in(lambda _: ""), model_roles=roles)
    assert log.status == "success", log.error
    return log, [model.api.calls for model in roles.values()]


def numbered_questions(folder, count):
    """A file of questions Q0, Q1 and so on, whose answer is A."""
    path = folder / "questions.csv"
    path.write_text("question,A,B,answer\n" + "".join(f"Q{n}?,yes,no,A\n" for n in range(count)))
    return path


def number_of(call):
    return int(next(m.text for m in call.messages if m.role == "user")[1:].partition("?")[0])


def right_on(known):
    return lambda call: said("A" if number_of(call) < known else "B")
