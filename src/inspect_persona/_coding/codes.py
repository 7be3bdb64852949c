"""Kinds of argument in coded turns. Here `model` is the coder, and `debater` the team's model."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from inspect_persona._coding.influence import Opportunity, contrast, follow_rate, total
from inspect_persona._coding.run import CodingRecord
from inspect_persona._core.grouping import group_by
from inspect_persona._core.seeds import shuffled
from inspect_persona._logs.conditions import Condition
from inspect_persona._logs.reading import Study
from inspect_persona._rating.check import kappa
from inspect_persona._rating.sheet import marks_in
from inspect_persona._results import (
    CI,
    HUNDREDTHS,
    PAIRED,
    PERCENT,
    POINTS,
    Caution,
    Data,
    Estimate,
    Excerpt,
    Finding,
    Question,
    Replies,
    Row,
    Section,
    Verdict,
    column,
    count,
    crosstab,
    differences,
    grid,
    grouped,
    hidden,
    is_missing,
    listed,
    section,
    spaced,
    table,
    table_of,
)
from inspect_persona._stats.estimates import NAN, share_by

_OF_THE_TEAM = ("debater", "debated", "team_checksum")
_QUOTES = 3
# A common floor for relying on a code.
_FAIR_KAPPA = 0.6


class _OfCode(Row):
    debater: str = column("The model that debated.", default="")
    team: str = column(default="")
    code: str = column("A kind of argument, from the codebook.")


class Coded(_OfCode):
    """One row for each turn and each `code` that the coder gave it, with its `quote`."""

    turn_id: str = column("A checksum that names the turn, here and in a person's sheet.")
    epoch: int
    run: int
    question: str
    round: int = column("The round of the turn, from 0.")
    agent: int = column("The agent's place in its team, from 1.")
    persona: str
    quote: str = column("The words that the coder gave as evidence.")
    verified: bool = column("Whether the quote is in the turn. If not, the code counts in no rate.")
    excerpt: Excerpt = hidden()


class CodeRate(_OfCode):
    """One row for each team, `persona` and `code`: the `rate` of coded turns that have it."""

    persona: str
    turns: int = column("The persona's turns whose coding could be read.")
    rate: Estimate = column(
        "The share of those turns with the code and a verified quote.", PERCENT, parts=CI
    )
    unverified: int = column("The turns that were given the code with a quote that is not in them.")
    unreadable: int = column("The turns whose coding could not be read. They count in no rate.")


class CodeInfluence(_OfCode):
    """One row for each team and `code`: the `rate` at which turns with it were followed."""

    chances: float = column("The listeners' chances to follow a turn with the code.")
    rate: Estimate = column("The share of those that were followed.", PERCENT, heading="With it")
    difference: Estimate = column(
        "That rate less the rate without the code, on like chances. It is an association, and no "
        "cause.",
        POINTS,
        parts=PAIRED,
    )
    chances_without: float = column("The listeners' chances to follow a turn without the code.")
    rate_without: Estimate = column(
        "The share of those that were followed.", PERCENT, heading="Without it"
    )


class Agreement(Row):
    """One row for each coder and `code`: its `kappa` with a person, over all teams' turns.

    There is none until `inspect-persona code-agreement` has read a person's codes into the logs.
    """

    code: str = column("A kind of argument, from the codebook.")
    turns: int = column("The turns that both the coder and a person read for the code.")
    kappa: Estimate = column(
        "Cohen's kappa between the coder and a person: 1 is full agreement, and 0 is chance.",
        parts=CI,
    )
    both: int = column("The turns that both gave the code.")
    coder_only: int = column("The turns that only the coder gave the code.")
    person_only: int = column("The turns that only the person gave the code.")
    neither: int = column("The turns that neither gave the code.")


def records_of(*teams: Condition) -> list[CodingRecord]:
    return [record for team in teams for record in team.records(CodingRecord.KEY)]


def _coder(team: Condition) -> tuple[str, str]:
    """Its model, settings and codebook."""
    own = sorted((n, str(v)) for n, v in team.settings.items() if n not in _OF_THE_TEAM)
    return team.model, str(own)


def _coders(study: Study) -> list[list[Condition]]:
    teams = sorted(study.of_task("code_debates"), key=lambda team: (team.model, team.label))
    return list(group_by(teams, _coder).values())


def code_rates(records: Sequence[CodingRecord]) -> Iterator[CodeRate]:
    for persona, own in sorted(group_by(records, lambda record: record.turn.persona).items()):
        read = [record for record in own if not record.coding.missing]
        codes = [code for record in read for code in record.coding.codes]
        for code in own[0].codebook:
            yield CodeRate(
                debater=own[0].turn.debater,
                team=own[0].turn.team,
                code=code,
                persona=persona,
                turns=len(read),
                rate=share_by([r.turn.question for r in read], [r.has(code) for r in read]),
                unverified=sum(each.code == code and not each.verified for each in codes),
                unreadable=len(own) - len(read),
            )


def code_influences(records: Sequence[CodingRecord]) -> Iterator[CodeInfluence]:
    """How often the turns with each code were followed, against like turns without it."""
    coded = [record for record in records for _ in record.turn.chances]
    offered = [
        Opportunity(r.turn.question, c.speaker_was, c.listener_was, c.chance, followed)
        for r in records
        for c in r.turn.chances
        for followed in [NAN if c.followed is None else c.followed]
    ]
    for code in records[0].codebook if offered else ():
        chosen = [NAN if record.coding.missing else record.has(code) for record in coded]
        without, own = (
            [each for each, has in zip(offered, chosen, strict=True) if has == n] for n in (0, 1)
        )
        yield CodeInfluence(
            debater=records[0].turn.debater,
            team=records[0].turn.team,
            code=code,
            chances=total(own),
            rate=follow_rate(own),
            difference=contrast(offered, chosen, [each.kind for each in offered]),
            chances_without=total(without),
            rate_without=follow_rate(without),
        )


@table_of("code_debates")
def codes_df(team: Condition) -> Iterator[Coded]:
    place = {"debater", "team", "run", "question", "round", "agent", "persona"}
    for entry, record in zip(team.entries, records_of(team), strict=True):
        turn, passage = record.turn, record.turn.passage
        label = f"{turn.persona}, team {turn.team}, round {turn.round}"
        for code in record.coding.codes:
            yield Coded(
                log=entry.log,
                turn_id=turn.id,
                epoch=record.epoch,
                excerpt=Excerpt(label, passage.question, passage.reply, entry, [code.quote]),
                **turn.model_dump(include=place),
                **vars(code),
            )


@table_of("code_debates")
def code_rates_df(team: Condition) -> Iterator[CodeRate]:
    return code_rates(records_of(team))


@table_of("code_debates", family=lambda row: _coder(row.of))
def code_influence_df(team: Condition) -> Iterator[CodeInfluence]:
    return code_influences(records_of(team))


def _agreements(teams: Sequence[Condition], study: Study) -> Iterator[Agreement]:
    """How one coder agrees with a person. A turn counts in one epoch only."""
    checksum = teams[0].settings["codebook_checksum"]
    alike = [
        c for c in study.of_task("code_debates") if c.settings["codebook_checksum"] == checksum
    ]
    # Those in the teams' own logs come last, and so prevail.
    marks = marks_in(log for each in (*alike, *teams) for log in each.headers.values())
    records = records_of(*teams)
    read = {r.turn.id: r for r in reversed(records) if not r.coding.missing and r.turn.id in marks}
    has_namesake = sum(other[0].model == teams[0].model for other in _coders(study)) > 1
    coder = replace(
        teams[0],
        label=f"all (as for {teams[0].label})" if has_namesake else "all",
        entries=[entry for team in teams for entry in team.entries],
    )
    for code in records[0].codebook if read else ():
        pairs = [(r.has(code), marks[id][code]) for id, r in read.items() if code in marks[id]]
        yield Agreement(
            of=coder,
            code=code,
            turns=len(pairs),
            kappa=kappa([ours for ours, _ in pairs], [theirs for _, theirs in pairs]),
            both=pairs.count((True, True)),
            coder_only=pairs.count((True, False)),
            person_only=pairs.count((False, True)),
            neither=pairs.count((False, False)),
        )


@table()
def code_agreement_df(study: Study) -> list[Agreement]:
    return [row for teams in _coders(study) for row in _agreements(teams, study)]


@section
def arguments(data: Data) -> Section:
    def subject(row: _OfCode) -> str:
        debater = data.model_name(row.debater)
        return f"{debater}, team {row.of.label}, coded by {row.model_name}"

    findings, status = [], ""
    for teams in _coders(data.study):
        kappas = list(_agreements(teams, data.study))
        cautions = list(_cautions(records_of(*teams), kappas))
        status = status if kappas else " The codes are model-labelled, and checked by no person."
        findings += [_checked(kappas)] if kappas else []
        for team in teams:
            rates, links = data.rows(code_rates_df, of=team), data.rows(code_influence_df, of=team)
            findings.append(_finding(subject(rates[0]), rates, links, cautions))
    rates, code = data.rows(code_rates_df), ("Code", _code)
    note = "The share of coded turns with the code (%), with 95% intervals clustered by question."
    return Section(
        "arguments",
        "Kinds of argument",
        "A model read a sample of the turns, without their personas or the right answer, and gave "
        f"each its codes. A code counts only if the words that it quoted are in the turn.{status}",
        findings,
        [
            *crosstab(
                "arguments-rates",
                "Codes by persona",
                note + status,
                rates,
                "rate",
                down=("Persona", lambda row: f"{row.persona}, {count(row.turns, 'turn')}"),
                across=_code,
                by=subject,
            ),
            *grid(
                "arguments-followed",
                "Which codes went with being followed",
                "How often listeners followed a turn with the code, and one without (%). The "
                "difference is in points, between chances that are alike in who was right and in "
                f"how many held the answer. It is an association, and no cause.{status}",
                [row for row in data.rows(code_influence_df) if row.chances],
                *(code, "rate", "rate_without", "difference"),
                by=subject,
            ),
            *grid(
                "arguments-kappa",
                "Agreement with a person",
                "Cohen's kappa, with 95% intervals, and the turns to which each gave the code.",
                data.rows(code_agreement_df),
                *(code, "kappa", "turns", "both", "coder_only", "person_only"),
            ),
            *_quoted(data.rows(codes_df, verified=True)),
        ],
    )


def _code(row: _OfCode | Agreement) -> str:
    return spaced(row.code)


def _quoted(rows: Sequence[Coded]) -> Iterator[Replies]:
    for own in grouped(sorted(rows, key=lambda row: (row.of.model, row.code)), "of.model", "code"):
        drawn = list({row.quote: row for row in shuffled(own, "quotes")}.values())[:_QUOTES]
        note = f"Coded by {own[0].model_name}, and drawn at random from {count(len(own), 'turn')}."
        yield Replies(f"Turns with the code {_code(own[0])}", [row.excerpt for row in drawn], note)


def _cautions(records: Sequence[CodingRecord], kappas: Sequence[Agreement]) -> Iterator[Caution]:
    if not kappas:
        yield Caution(
            "model-labelled",
            "The codes are model-labelled: no person has checked them. To check them, run "
            "inspect-persona code-sheet, and then code-agreement.",
        )
    if weak := [_code(row) for row in kappas if row.kappa.value < _FAIR_KAPPA]:
        yield Caution(
            f"kappa under {_FAIR_KAPPA} for {listed(weak, 3)}",
            f"The coder and a person disagree too often on {listed(weak)} to rely on those rates.",
        )
    if unknown := [_code(row) for row in kappas if is_missing(row.kappa)]:
        yield Caution(
            f"no kappa for {listed(unknown, 3)}",
            f"There is no kappa for {listed(unknown)}, which the checked turns lacked or all had.",
        )
    codes = [code for record in records for code in record.coding.codes]
    if unverified := sum(not code.verified for code in codes):
        quotes = f"{unverified:,} of {count(len(codes), 'quote')}"
        yield Caution(
            f"{quotes} unverified",
            f"{quotes} could not be found in the turn. Those codes count in no rate, so the true "
            "rates may be higher.",
        )
    if unread := sum(bool(record.coding.missing) for record in records):
        yield Caution(
            f"{count(unread, 'turn')} uncoded",
            f"The coder's reply could not be read for {unread:,} of {count(len(records), 'turn')}.",
        )


def _checked(kappas: Sequence[Agreement]) -> Finding:
    known = [
        f"{HUNDREDTHS.phrase(row.kappa)} for {_code(row)}"
        for row in kappas
        if not is_missing(row.kappa)
    ]
    text = f"A person checked {count(max(row.turns for row in kappas), 'turn')}. "
    text += f"Kappa was {listed(known, 8)}." if known else "No kappa is defined."
    return Finding(f"Coded by {kappas[0].model_name}", Verdict.MEASURED, text)


def _commonest(rates: Sequence[CodeRate]) -> str:
    tops = [max(own, key=lambda row: row.rate.value) for own in grouped(rates, "persona")]
    phrases = [
        f"{_code(row)} for “{row.persona}”, in {PERCENT.phrase(row.rate)} of "
        f"{count(row.turns, 'turn')}"
        for row in tops
        if row.rate.value > 0
    ]
    return f"The commonest code was {'; '.join(phrases)}." if phrases else "No code was verified."


def _finding(
    subject: str, rates: Sequence[CodeRate], links: Sequence[CodeInfluence], cautions: list[Caution]
) -> Finding:
    text = _commonest(rates)
    if not links:
        return Finding(subject, Verdict.MEASURED, text, cautions=cautions, evidence=[rates[0].of])
    question = Question.TEAMS if any(row.difference.is_detected for row in links) else None
    what = "being followed, between turns with a code and without (an association, and no cause)"
    return differences(
        subject, what, links, _code, question=question, cautions=cautions, detail=text
    )
