"""The kinds of argument in debates, and how far their coder can be believed."""

from inspect_persona._coding.measures import agreement_rows, coders, marks_of, records_of
from inspect_persona._coding.run import CodingRecord
from inspect_persona._core.seeds import shuffled
from inspect_persona._logs.conditions import Condition
from inspect_persona._render.data import Data
from inspect_persona._render.formats import (
    HUNDREDTHS,
    PERCENT,
    POINTS,
    WHOLE,
    adjusted_p,
    count,
    having,
    is_detected,
    is_missing,
    is_tested,
    listed,
    p_phrase,
    spaced,
    verdict,
    words,
)
from inspect_persona._render.parts import (
    Cell,
    Finding,
    Flag,
    Question,
    Section,
    Table,
    crosstab,
    grouped,
    table,
)
from inspect_persona._results.charts import Chart, Point, paged
from inspect_persona._stats.estimates import Row

_QUOTES = 3
# A common floor for relying on a code.
_FAIR_KAPPA = 0.6
_MODEL_LABELLED = (
    "The codes are model-labelled: no person has checked them. To check them, run "
    "inspect-persona code-sheet, and then code-agreement."
)


def arguments(data: Data) -> Section | None:
    if not (groups := coders(data.study)):
        return None
    findings, flags, rates, links, quotes = [], [], [], [], []
    status = ""
    for teams in groups:
        coder, records = f"Coded by {data.model_name(teams[0].model)}", records_of(*teams)
        kappas = agreement_rows(records, marks_of(teams, data.study))
        doubts = _doubts(records, kappas)
        status = status if kappas else " The codes are model-labelled, and checked by no person."
        flags += [Flag(coder, text) for text in doubts.values()]
        findings += [Finding(coder, _agreement(kappas))] if kappas else []
        for team in teams:
            own_rates, own_links = (_rows(data, n, team) for n in ("code_rates", "code_influence"))
            text = _commonest(own_rates) + _followed(own_links)
            findings.append(Finding(own_rates[0]["who"], text, "; ".join(doubts)))
            rates += own_rates
            links += own_links
        quotes += [row for team in teams for row in _rows(data, "codes", team) if row["verified"]]
    return Section(
        "arguments",
        "Kinds of argument",
        "A model read a sample of the turns, without their personas or the right answer, and gave "
        f"each its codes. A code counts only if the words that it quoted are in the turn.{status}",
        findings=findings,
        flags=flags,
        exhibits=[*_rates(rates, status), *_links(links, status), *_kappas(data), *_quotes(quotes)],
        question=Question.TEAMS,
    )


def _rows(data: Data, name: str, team: Condition) -> list[Row]:
    coder = data.model_name(team.model)
    who = f"{data.model_name(team.settings['debater'])}, team {team.label}, coded by {coder}"
    rows = data.rows(name, model=team.model, condition=team.label)
    return [row | {"who": who, "coder": f"Coded by {coder}"} for row in rows]


def _doubts(records: list[CodingRecord], kappas: list[Row]) -> dict[str, str]:
    """A few words for beside a finding, and a sentence for the flags."""
    doubts = {} if kappas else {"model-labelled": _MODEL_LABELLED}
    if weak := [spaced(row["code"]) for row in kappas if row["kappa"] < _FAIR_KAPPA]:
        doubts[f"kappa under {_FAIR_KAPPA} for {listed(weak, 3)}"] = (
            f"The coder and a person disagree too often on {listed(weak)} to rely on those rates."
        )
    if unknown := [spaced(row["code"]) for row in kappas if is_missing(row["kappa"])]:
        doubts[f"no kappa for {listed(unknown, 3)}"] = (
            f"There is no kappa for {listed(unknown)}, which the checked turns lacked or all had."
        )
    codes = [code for record in records for code in record.coding.codes]
    if unverified := sum(not code.verified for code in codes):
        doubts[f"{unverified:,} of {count(len(codes), 'quote')} unverified"] = (
            f"{unverified:,} of {count(len(codes), 'quote')} could not be found in the turn. Those "
            "codes count in no rate, so the true rates may be higher."
        )
    if unread := sum(bool(record.coding.missing) for record in records):
        doubts[f"{count(unread, 'turn')} uncoded"] = (
            f"The coder's reply could not be read for {unread:,} of {count(len(records), 'turn')}."
        )
    return doubts


def _agreement(kappas: list[Row]) -> str:
    known = [
        f"{HUNDREDTHS.phrase(row, 'kappa')} for {spaced(row['code'])}"
        for row in having(kappas, "kappa")
    ]
    checked = f"A person checked {count(max(row['turns'] for row in kappas), 'turn')}."
    return (
        f"{checked} Kappa was {listed(known, 8)}." if known else f"{checked} No kappa is defined."
    )


def _commonest(rates: list[Row]) -> str:
    tops = [max(own, key=lambda row: row["rate"]) for own in grouped(rates, "persona")]
    phrases = [
        f"{spaced(row['code'])} for “{row['persona']}”, in {PERCENT.phrase(row, 'rate')} of "
        f"{count(row['turns'], 'turn')}"
        for row in tops
        if row["rate"] > 0
    ]
    return f"The commonest code was {'; '.join(phrases)}." if phrases else "No code was verified."


def _followed(links: list[Row]) -> str:
    if not any(map(is_tested, links)):
        return " Too few coded turns could be followed to test which codes went with that."
    detected = [
        f"{spaced(row['code'])} went with being followed "
        f"{'more' if row['difference'] > 0 else 'less'}: {POINTS.phrase(row, 'difference')}, "
        f"adjusted {p_phrase(row['p_adjusted'])}"
        for row in links
        if is_detected(row)
    ]
    if not detected:
        return " No code detectably went with being followed."
    return f" As an association and no cause, {'; '.join(detected)}."


def _rates(rates: list[Row], status: str) -> list[Table | Chart]:
    title = "Codes by persona"
    note = "The share of coded turns with the code (%), with 95% intervals clustered by question."
    note += status
    points = [
        Point(row["who"], row["persona"], spaced(row["code"]), *PERCENT.scaled(row, "rate"))
        for row in rates
    ]
    chart = Chart("arguments-rates", title, note, "dots", points, "Turns (%)", (0, 100), columns=2)
    tables = crosstab(
        chart.name,
        title,
        note,
        rates,
        down=("Persona", lambda row: f"{row['persona']}, {count(row['turns'], 'turn')}"),
        across=lambda row: spaced(row["code"]),
        value=PERCENT.estimate("rate"),
    )
    return [*paged(chart), *tables]


def _links(links: list[Row], status: str) -> list[Table]:
    return table(
        "arguments-followed",
        "Which codes went with being followed",
        "How often listeners followed a turn with the code, and one without (%). The difference is "
        "in points, between chances that are alike in who was right and in how many held the "
        f"answer. It is an association, and no cause.{status}",
        [row for row in links if row["chances"]],
        {
            "Code": words("code"),
            "Verdict": verdict,
            "With it": PERCENT.estimate("rate"),
            "Without it": PERCENT.estimate("rate_without"),
            "Difference": POINTS.estimate("difference"),
            "Adjusted p": adjusted_p,
        },
        text_columns=2,
    )


def _kappas(data: Data) -> list[Table]:
    counts = ("turns", "both", "coder_only", "person_only")
    return table(
        "arguments-kappa",
        "Agreement with a person",
        "Cohen's kappa, with 95% intervals, and the turns to which each gave the code.",
        data.rows("code_agreement"),
        {"Code": words("code"), "Kappa": HUNDREDTHS.estimate("kappa")}
        | {spaced(name).capitalize(): WHOLE.plain(name) for name in counts},
    )


def _quotes(rows: list[Row]) -> list[Table]:
    drawn = []
    for own in grouped(sorted(rows, key=lambda row: (row["model"], row["code"])), "model", "code"):
        drawn += list({row["quote"]: row for row in shuffled(own, "quotes")}.values())[:_QUOTES]
    return table(
        "arguments-quotes",
        "Quoted turns",
        f"Up to {_QUOTES} verified quotes for each code, drawn at random.",
        drawn,
        {
            "Code": words("code"),
            "Speaker": lambda row: Cell(
                row["persona"], f"team {row['team']}, round {row['round']}"
            ),
            "Quote": lambda row: f"“{row['quote']}”",
        },
        heading="coder",
        text_columns=3,
    )
