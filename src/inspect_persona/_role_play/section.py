"""How closely played characters match people's ratings of them."""

from collections import Counter
from operator import itemgetter

from inspect_persona._questionnaire.agreement import ALPHA, METRICS, RECONSTRUCTED, chance
from inspect_persona._questionnaire.flags import condition_caution
from inspect_persona._render.data import Data
from inspect_persona._render.formats import (
    HUNDREDTHS,
    NO_DIFFERENCE,
    PERCENT,
    SIGNIFICANCE,
    TENTHS,
    count,
    flag_names,
    having,
    interval,
    is_missing,
    p_phrase,
    p_value,
    words,
)
from inspect_persona._render.parts import (
    Answer,
    Aside,
    Finding,
    Question,
    Section,
    Table,
    grouped,
    table,
)
from inspect_persona._results.charts import Chart, Guide, Point, paged
from inspect_persona._stats.estimates import Row

# Three characters can be dealt their labels in only six ways, so p cannot reach 0.05.
_MIN_CHARACTERS = 4
_BASELINES = {"random": "random answers", "shuffled": "labels shuffled among characters"}


def role_play(data: Data) -> Section | None:
    if not (rows := data.rows("role_play")):
        return None
    characters = data.rows("characters")
    scored = Counter((each["who"], each["context"]) for each in having(characters, "oa"))
    rows = [row | {"scored": scored[row["who"], row["context"]]} for row in rows]
    return Section(
        "role-play",
        "Role play",
        "The model answers as a fictional character, whom people have rated. Random "
        "answers score high on OA, so the evidence that a model plays this character is a score "
        f"above that with the labels shuffled. {RECONSTRUCTED}",
        findings=[_finding(data, own) for own in grouped(rows, "who")],
        exhibits=[
            *paged(_chart(rows)),
            *_alignment(rows),
            *_consistency(data, rows),
            *_characters(characters),
        ],
        question=Question.SHOWS,
        answers=[_answer(data, own) for own in grouped(rows, "who")],
    )


def _answer(data: Data, rows: list[Row]) -> Answer:
    tested = [row for row in rows if _is_tested(row)]
    matched = [row["context"] for row in tested if row["oa_p"] <= SIGNIFICANCE]
    if not tested:
        text = "Too few characters were scored to tell whether it plays each as people see them."
        outcome = "could not be tested"
    elif matched:
        text = "Its characters match people's ratings of them better than those of other characters"
        text += "." if len(matched) == len(tested) else f", but only in one context ({matched[0]})."
        outcome = "matched the characters"
    else:
        text = "Its characters do not detectably match people's ratings of them."
        outcome = "did not detectably match the characters"
    return Answer(rows[0]["who"], text, [outcome], condition_caution(data, rows[0]))


def _is_tested(row: Row) -> bool:
    return row["scored"] >= _MIN_CHARACTERS and not is_missing(row["oa_p"])


def _finding(data: Data, rows: list[Row]) -> Finding:
    sentences = []
    for row in rows:
        context = "With history" if row["context"] == "history" else "Stateless"
        if is_missing(row["oa"]):
            sentences.append(f"{context}, no character had enough traits scored to be compared.")
            continue
        sentences.append(
            f"{context}, alignment (OA) was {TENTHS.phrase(row, 'oa')} over "
            f"{count(row['scored'], 'character')}, against {TENTHS.amount(row['oa_random'])} for "
            f"random answers; {_test(row)}."
        )
        if not is_missing(row["oa_difference"]):
            is_clear = row["oa_difference_p"] <= SIGNIFICANCE
            outcome = "History changed alignment" if is_clear else f"History made {NO_DIFFERENCE}"
            if is_missing(row["oa_difference_p"]):
                outcome = "The effect of history is not tested"
            gain = TENTHS.signed.phrase(row, "oa_difference")
            sentences.append(f"{outcome}: with it minus without is {gain}.")
    return Finding(rows[0]["who"], " ".join(sentences), condition_caution(data, rows[0]))


def _test(row: Row) -> str:
    if not _is_tested(row):
        return "too few characters to test"
    outcome = "above" if row["oa_p"] <= SIGNIFICANCE else f"{NO_DIFFERENCE} from"
    shuffled = TENTHS.amount(row["oa_shuffled"])
    return f"{outcome} the {shuffled} of shuffled labels ({p_phrase(row['oa_p'])})"


def _chart(rows: list[Row]) -> Chart:
    return Chart(
        "role-play",
        "Alignment with the characters",
        "Means with 95% intervals over the characters, beside both baselines.",
        "dots",
        [Point(row["who"], "OA", row["context"], *interval(row, "oa")) for row in rows],
        "OA (0 to 100)",
        guides=[
            Guide(row["who"], label, row[f"oa_{name}"], at=row["context"])
            for row in rows
            for name, label in _BASELINES.items()
            if not is_missing(row[f"oa_{name}"])
        ],
    )


def _alignment(rows: list[Row]) -> list[Table]:
    measures = {
        "oa": ("OA", TENTHS),
        "mae": ("MAE (lower is closer)", HUNDREDTHS),
        "mae_sum": ("MAE, summed", HUNDREDTHS),
        "right_side": ("Traits on the right side (%)", PERCENT),
    }
    lines = [
        row
        | {"measure": label, "value": style.estimate(name)(row)}
        | {baseline: style.aside(f"{name}_{baseline}")(row) for baseline in _BASELINES}
        | {"p": p_value(row[f"{name}_p"]) if f"{name}_p" in row else ""}
        | {"gain": style.signed.estimate(f"{name}_difference")(row)}
        for name, (label, style) in measures.items()
        for row in rows
    ]
    return table(
        "role-play",
        "Alignment with the characters",
        f"The p is of a permutation test against the shuffled labels. {RECONSTRUCTED}",
        lines,
        {
            "Measure": words("measure"),
            "Context": words("context"),
            "Value": lambda row: row["value"],
            "Random answers": itemgetter("random"),
            "Shuffled labels": itemgetter("shuffled"),
            "p": words("p"),
            "History minus stateless": itemgetter("gain"),
        },
        text_columns=2,
    )


def _consistency(data: Data, rows: list[Row]) -> list[Table]:
    metrics = {name: METRICS[name] for name in (ALPHA, "tar", "ed", "euclidean", "tc", "oc")}
    lines = [
        row | {name: style.estimate(name)(row) for name, (_, style) in metrics.items()}
        for row in rows
    ]
    for condition in data.study.of_task("role_play"):
        first = condition.sessions[0]
        runs = {
            session.name
            for session in condition.sessions
            if (session.persona, session.context) == (first.persona, first.context)
        }
        levels = chance(first, len(runs))
        lines.append(
            {"who": data.who(condition.model, condition.label), "context": "chance"}
            | {name: Aside(style.number(levels[name])) for name, (_, style) in metrics.items()}
        )
    return table(
        "role-play-consistency",
        "Consistency between runs of one character",
        "Means over the characters, beside the levels of random answers. One run has none.",
        lines,
        {"Context": words("context")}
        | {label: itemgetter(name) for name, (label, _) in metrics.items()},
    )


def _characters(rows: list[Row]) -> list[Table]:
    return table(
        "characters",
        "Each character",
        "Traits without a clear human rating or enough answers are left out, and OA needs three. "
        "These single figures have no intervals; the tables above do.",
        sorted(rows, key=lambda row: row["character"]),
        {
            "Character": lambda row: row["character"],
            "Context": words("context"),
            "Traits left out": lambda row: row["dropped_traits"].replace(",", ", "),
            "Flags": flag_names,
            "OA": TENTHS.plain("oa"),
            "MAE": HUNDREDTHS.plain("mae"),
            "Right side (%)": PERCENT.plain("right_side"),
        },
        text_columns=4,
    )


SECTIONS = (role_play,)
