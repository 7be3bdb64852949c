"""Who persuaded whom. The results on kinds of argument are in `codes.py`."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product
from operator import attrgetter
from textwrap import indent
from typing import Literal

from inspect_persona._coding import influence
from inspect_persona._coding.influence import Opportunity, follow_rate, standing, total
from inspect_persona._core.arguments import validated
from inspect_persona._core.grouping import group_by
from inspect_persona._core.seeds import shuffled
from inspect_persona._debate.messages import listing
from inspect_persona._debate.outcomes import TeamRow, plainness, rounds_of, team_table
from inspect_persona._debate.record import DebateRecord, Turn
from inspect_persona._logs.conditions import Condition
from inspect_persona._logs.reading import Study
from inspect_persona._results import (
    CI,
    PAIRED,
    PERCENT,
    POINTS,
    TENTHS,
    Caution,
    Chart,
    Data,
    Estimate,
    Finding,
    Listing,
    Point,
    Question,
    Section,
    Verdict,
    column,
    count,
    differences,
    grid,
    grouped,
    paged,
    section,
    table,
)
from inspect_persona._stats.estimates import NAN

MINORITY_WON = "A right minority won"
MAJORITY_LOST = "A right majority was talked out of it"
_DEBATES_SHOWN = 2
_WHEN = {"right": "a right speaker", "wrong": "a wrong speaker", "unmarked": "a speaker"}
_TOO_FEW = (
    "too few like chances to compare; debate more questions, in a team of three or more personas"
)
_SEATED = "the seats were not shuffled, so no persona is tested; debate with rotate=true"
_CONFOUNDS = {
    "seat": "The seats were not shuffled, so an effect of persona cannot be told apart from one of "
    "seat, such as being read first, and none is tested. Debate with rotate=true.",
    "model": "The personas ran on different models, so an effect of persona cannot be told apart "
    "from one of model.",
}
By = Literal["persona", "seat"]


class _Chances(TeamRow):
    chances: float = column(
        "How often a listener saw an answer other than its own, and answered again. The speakers "
        "of that answer share one.",
        TENTHS,
        aside=True,
    )
    confounded_with: str = column(
        "What cannot be told apart from persona in this team: seat, model or both.", default=""
    )


class Influence(_Chances):
    """One speaker and one listener of a team."""

    speaker: str = column("The persona whose answer was shown.")
    listener: str = column("The persona that was shown it, and held another.")
    followed: float = column("How many of the chances ended with the listener taking that answer.")
    rate: Estimate = column(
        "The share of the chances that were followed.", PERCENT, heading="Followed", parts=CI
    )
    chances_right: float = column("The chances in which the speaker was right.")
    rate_right: Estimate = column("The rate in those.", PERCENT, heading="Speaker right")
    chances_wrong: float = column("The chances in which the speaker was wrong.")
    rate_wrong: Estimate = column("The rate in those.", PERCENT, heading="Speaker wrong")
    baseline: Estimate = column(
        "The rate in the same team's run with topology=none, where the listener saw nothing.",
        PERCENT,
        heading="Hearing nobody",
    )


class Standing(_Chances):
    """Each persona against the rest of its team: is it followed more, and does it follow more?"""

    persona: str
    side: str = column("Whether the persona is compared as a speaker or as a listener.")
    speaker_was: str = column(
        "Whether the speakers were right or wrong; unmarked without a right answer."
    )
    rate: Estimate = column(
        "The share of the persona's chances that were followed.", PERCENT, heading="Followed (%)"
    )
    difference: Estimate = column(
        "Its rate less that of the other personas on like chances.", POINTS, parts=PAIRED
    )
    note: str


class Change(TeamRow):
    """One row for each change of mind: whom it `followed`, what was said, and if it `helped`."""

    run: int
    epoch: int
    question: str
    question_text: str | None = column("The words of the question.")
    target: str = column("The right answer.")
    round: int = column("The round in which the answer changed.")
    agent: int = column("The agent's place in its team, from 1.")
    persona: str
    before: str | None = column("The agent's answer in the round before.")
    after: str | None = column("The answer that it changed to.")
    followed: tuple[str, ...] = column("The personas that it had just seen give the new answer.")
    followed_agents: tuple[int, ...] = column("The numbers of those agents.")
    helped: bool | float = column("Whether the change was from a wrong answer to a right one.")
    harmed: bool | float = column("Whether the change was from a right answer to a wrong one.")
    said_before: str | None = column("The agent's reply in the round before.")
    speakers_said: str | None = column("The whole replies of the agents that it followed.")
    said_after: str | None = column("The reply in which it changed its answer.")


def _teams(study: Study) -> list[Condition]:
    return sorted(study.debates, key=lambda team: (team.model, plainness(team)))


def _placed(row: _Chances, team: Condition) -> None:
    row.of, row.team, row.dataset = team, team.name, team.settings.get("dataset")
    row.confounded_with = " and ".join(team.derived(influence.confounds))


def _pairs(team: Condition, study: Study, by: str) -> Iterator[Influence]:
    names = attrgetter(*(side + "_seat" * (by == "seat") for side in ("speaker", "listener")))
    pairs = group_by(influence.answered(team.derived(influence.chances_of)), names)
    controls = group_by(influence.unheard_chances(team, study.debates), names)
    for (speaker, listener), own in sorted(pairs.items()):
        right, wrong = ([e for e in own if e.speaker_was == was] for was in ("right", "wrong"))
        row = Influence(
            speaker=speaker,
            listener=listener,
            chances=total(own),
            followed=total(own, "followed"),
            rate=follow_rate(own),
            chances_right=total(right),
            rate_right=follow_rate(right),
            chances_wrong=total(wrong),
            rate_wrong=follow_rate(wrong),
            baseline=follow_rate(controls.get((speaker, listener), [])),
        )
        _placed(row, team)
        yield row


@table()
def influence_df(study: Study, by: By = "persona") -> list[Influence]:
    """One row for each team, `speaker` and `listener`: the `rate` at which the listener followed.

    They are named `by` their `persona` or their `seat`.
    """
    by = validated("by", by, By)
    return [row for team in _teams(study) for row in _pairs(team, study, by)]


def standings(offered: Sequence[Opportunity]) -> Iterator[Standing]:
    """Each persona against the rest of its team, as a speaker and as a listener.

    Speakers are compared before the same listener, and listeners before the same speaker.
    Otherwise a persona that merely never yields would seem the most persuasive.
    """
    if len({name for each in offered for name in (each.speaker, each.listener)}) < 2:
        return
    for side, other in (("speaker", "listener"), ("listener", "speaker")):
        for was, alike in sorted(group_by(offered, attrgetter("speaker_was")).items()):
            kinds = [(each.kind, getattr(each, other)) for each in alike]
            for persona, own in sorted(group_by(alike, attrgetter(side)).items()):
                chosen = [getattr(each, side) == persona for each in alike]
                difference = influence.contrast(alike, chosen, kinds)
                yield Standing(
                    persona=persona,
                    side=side,
                    speaker_was=was,
                    chances=total(own),
                    rate=follow_rate(own),
                    difference=difference,
                    note="" if difference.is_tested else _TOO_FEW,
                )


@table(family="of.model")
def compare_influence(study: Study) -> Iterator[Standing]:
    for team in _teams(study):
        for row in standings(team.derived(influence.chances_of)):
            _placed(row, team)
            if "seat" in team.derived(influence.confounds):
                row = replace(row, difference=row.difference.withheld(), note=_SEATED)
            yield row


@team_table
def changes_df(team: Condition) -> Iterator[Change]:
    for entry, record in zip(team.entries, team.debates, strict=True):
        for move in (each for each in influence.moves(record) if each.is_change):
            before, after = move.before, move.after
            gain = record.is_right(after.answer) - record.is_right(before.answer)
            said = [f"Agent {turn.agent}: {turn.text}" for turn in move.followed if turn.text]
            yield Change(
                log=entry.log,
                run=record.run,
                epoch=record.epoch,
                question=record.question,
                question_text=record.question_text,
                target=record.target,
                round=after.round,
                agent=after.agent,
                persona=after.persona,
                before=before.answer,
                after=after.answer,
                followed=tuple(turn.persona for turn in move.followed),
                followed_agents=tuple(turn.agent for turn in move.followed),
                helped=gain > 0 if record.target else NAN,
                harmed=gain < 0 if record.target else NAN,
                said_before=before.text,
                speakers_said="\n\n".join(said) or None,
                said_after=after.text,
            )


@section
def persuasion(data: Data) -> Section:
    teams = [team for team in _teams(data.study) if total(team.derived(influence.chances_of))]
    pairs = [row for team in teams for row in _pairs(team, data.study, _named_by(team))]
    name, title = "persuasion-pairs", "Who follows whom"
    note = "The share of its chances in which a listener followed a speaker (%)."
    shown = ("speaker", "listener", "chances", "rate", "rate_right", "rate_wrong", "baseline")
    return Section(
        "persuasion",
        "Persuasion",
        "A listener has a chance to follow when it sees an answer other than its own, and follows "
        "if its next answer is that one. Speakers who held the same answer share the chance. Some "
        "of these changes would have happened anyway, and a run in which the agents hear nobody "
        "(topology=none) shows how many.",
        [_finding(team, data) for team in teams],
        [
            *paged(
                Chart(
                    name,
                    title,
                    note,
                    "heatmap",
                    [*_cells(pairs)],
                    "Listener",
                    (0, 100),
                    x_axis="followed the speaker",
                    columns=2,
                )
            ),
            *grid(name, title, note, pairs, *shown, text_columns=2),
            *grid(
                "persuasion-personas",
                "Each persona against the rest of its team",
                "The difference is in points, between chances that are alike in who was right, in "
                "how many held the answer, and in the persona on the other side.",
                data.rows(compare_influence),
                ("Persona", _named),
                "rate",
                "difference",
            ),
            *_debates_to_read(teams, data),
        ],
    )


def _named_by(team: Condition) -> str:
    personas = {turn.persona for record in team.debates for turn in record.turns}
    return "persona" if len(personas) > 1 else "seat"


def _finding(team: Condition, data: Data) -> Finding:
    def rates(own: Sequence[Opportunity]) -> str:
        return " and ".join(
            f"{words} in {PERCENT.phrase(follow_rate(some))}"
            for was, words in _WHEN.items()
            if (some := [each for each in influence.answered(own) if each.speaker_was == was])
        )

    text = f"Listeners followed {rates(team.derived(influence.chances_of))} of their chances."
    if unheard := rates(influence.unheard_chances(team, data.study.debates)):
        text += f" Hearing nobody, they still came round to {unheard}."
    subject = f"{data.model_name(team.model)}, team {team.label}"
    cautions = [
        Caution(f"persona cannot be told apart from {name}", _CONFOUNDS[name])
        for name in team.derived(influence.confounds)
    ]
    if not (tests := data.rows(compare_influence, of=team)):
        return Finding(subject, Verdict.MEASURED, text, cautions=cautions, evidence=[team])
    question = Question.TEAMS if any(row.difference.is_detected for row in tests) else None
    what = "following, between a persona and the rest of its team"
    return differences(
        subject, what, tests, _named, question=question, cautions=cautions, detail=text
    )


def _named(row: Standing) -> str:
    deed = "as" if row.side == "speaker" else "following"
    return f"“{row.persona}” {deed} {_WHEN[row.speaker_was]}"


def _cells(pairs: Sequence[Influence]) -> Iterator[Point]:
    for own in grouped(pairs, "of"):
        rates = {(row.speaker, row.listener): 100 * row.rate.value for row in own}
        names = sorted({name for pair in rates for name in pair})
        for speaker, listener in product(names, names):
            yield Point(own[0].who, speaker, listener, rates.get((speaker, listener), NAN))


def reversal(record: DebateRecord) -> str | None:
    """How persuasion overturned the first answers, if it did. A tie that fell one way is luck."""
    is_tie = record.votes[-1].tied and not record.verdict
    if not record.target or record.answer is None or is_tie:
        return None
    first = [record.is_right(turn.answer) for turn in rounds_of(record)[0] if turn.answer]
    if not any(m.followed and m.after.answer == record.answer for m in influence.moves(record)):
        return None
    if record.is_right(record.answer):
        return MINORITY_WON if 0 < sum(first) < len(first) / 2 else None
    return MAJORITY_LOST if sum(first) > len(first) / 2 else None


def _debates_to_read(teams: Sequence[Condition], data: Data) -> Iterator[Listing]:
    found = [(reversal(each), team, n) for team in teams for n, each in enumerate(team.debates)]
    for kind in (MINORITY_WON, MAJORITY_LOST):
        own = [each for each in found if each[0] == kind]
        for _, team, position in shuffled(own, "debates to read")[:_DEBATES_SHOWN]:
            note = (
                f"Team “{team.label}” on {data.model_name(team.model)}. Drawn at random from the "
                f"{len(own):,} of this kind among {count(len(found), 'debate')}."
            )
            yield Listing(kind, _transcript(team.debates[position]), note)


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
