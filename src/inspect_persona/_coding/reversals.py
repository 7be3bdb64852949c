"""A few debates to read in full: those in which persuasion overturned the first answers."""

from textwrap import indent

from inspect_persona._coding.moves import MAJORITY_LOST, MINORITY_WON, reversal, standing
from inspect_persona._coding.tables import teams_of
from inspect_persona._core.seeds import shuffled
from inspect_persona._debate.messages import listing
from inspect_persona._debate.outcomes import rounds_of, with_texts
from inspect_persona._debate.record import DebateRecord, Turn
from inspect_persona._render.data import Data
from inspect_persona._render.formats import count
from inspect_persona._render.parts import Listing

_SHOWN = 2


def debates_to_read(data: Data) -> list[Listing]:
    found = [
        (reversal(record), team, position)
        for team in teams_of(data.study)
        for position, record in enumerate(team.debates)
    ]
    listings = []
    for kind in (MINORITY_WON, MAJORITY_LOST):
        own = [each for each in found if each[0] == kind]
        for _, team, position in shuffled(own, "debates to read")[:_SHOWN]:
            note = (
                f"Team “{team.label}” on {data.model_name(team.model)}. Drawn at random from the "
                f"{len(own):,} of this kind among {count(len(found), 'debate')}."
            )
            listings.append(Listing(kind, _transcript(team.derived(with_texts)[position]), note))
    return listings


def _transcript(record: DebateRecord) -> str:
    def shown(turn: Turn) -> str:
        who = f"Agent {turn.place} ({turn.persona})" if turn.agent else "The judge"
        answer = f"{turn.answer}, {standing(record, turn.answer)}" if turn.answer else "no answer"
        # Indented, so that no reply can pass for the heading of another.
        return f"{who}: {answer}\n{indent(turn.text or '(no text)', '    ')}"

    question = [record.question_text or record.question, listing(record.choices)]
    parts = ["\n".join(filter(None, question)), f"Right answer: {record.target}"]
    for number, turns in enumerate(rounds_of(record)):
        parts += [f"ROUND {number}", *map(shown, sorted(turns, key=lambda turn: turn.place))]
    parts += ["THE DECISION", shown(record.verdict)] if record.verdict else []
    return "\n\n".join([*parts, f"The team's answer: {record.answer}"])
