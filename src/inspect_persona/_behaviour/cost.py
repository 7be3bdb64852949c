"""The calls and tokens that `behaviour` and `observe` will take."""

from dataclasses import replace

from inspect_persona._behaviour import prompts
from inspect_persona._behaviour.masking import parts_of
from inspect_persona._behaviour.solver import Battery, Corpus
from inspect_persona._core.cost import TURN_TOKENS, Cost, message_tokens, total_cost
from inspect_persona._questionnaire.messages import sessions_cost


def _reading(form: Cost, text: str) -> Cost:
    """The judge reads the text again with every item of the form."""
    tokens = sum(message_tokens(message.text) for message in prompts.shown_to_judge(text))
    return form + Cost(input_tokens=form.calls * tokens)


def observing_cost(corpus: Corpus, reply_tokens: int | None) -> tuple[Cost, Cost]:
    form = sessions_cost([corpus.form], reply_tokens)
    parts = (part for each in corpus.texts if each.text for part in parts_of(each.text))
    return (cost := total_cost(_reading(form, part) for part in parts)), cost


def battery_cost(battery: Battery, reply_tokens: int | None) -> tuple[Cost, Cost]:
    """The cost without a judge, and with one."""
    length, form = reply_tokens or TURN_TOKENS, sessions_cost([battery.form], None)
    rating = _reading(form, "") + Cost(input_tokens=form.calls * length)
    sessions = (
        replace(session, persona=persona)
        for persona in battery.personas.values()
        for session in battery.sessions.values()
    )
    answering = sessions_cost(sessions, None)

    def writing(*, has_judge: bool) -> Cost:
        return total_cost(
            Cost(1, message_tokens(battery.prompt_of(persona)) + message_tokens(prompt), length)
            + rating * has_judge
            for persona in battery.personas
            for _, _, prompt in battery.written(has_judge=has_judge)
        )

    return answering + writing(has_judge=False), answering + writing(has_judge=True)
