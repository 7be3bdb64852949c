"""What a judge saw in texts, and whether it can tell personas apart."""

from inspect_persona._behaviour.cautions import doubt, missing_flags, session_flags
from inspect_persona._render.data import Data
from inspect_persona._render.formats import HUNDREDTHS, adjusted_p, count, having, listed, words
from inspect_persona._render.parts import Finding, Flag, Question, Section, grouped, table
from inspect_persona._stats.estimates import Row


def judge(data: Data) -> Section | None:
    if not (rows := data.rows("judge")):
        return None
    tasks = {(each.model, each.task) for each in data.study.of_task("observe")}
    observed = [row for row in rows if (row["model"], row["task"]) in tasks]
    columns = {
        "Trait": words("trait"),
        "Judge": words("judge_check"),
        "Mean rating": HUNDREDTHS.estimate("rating"),
        "AUC": HUNDREDTHS.estimate("auc"),
        "AUC of words": HUNDREDTHS.estimate("words_auc"),
        "p": adjusted_p,
    }
    title, note = (
        "The judge's ratings, and its check",
        "With 95% intervals. p is adjusted over the traits.",
    )
    return Section(
        "judge",
        "Texts as a judge rates them",
        "The judge is a model. It is usable on a trait if its ratings tell the texts of high "
        "personas from those of low ones, and unchecked with under eight personas. Where a word "
        "classifier tells them apart and the judge does not, the texts differ and the judge misses "
        "it.",
        findings=[_finding(own) for own in grouped(observed, "who")],
        flags=[*session_flags(observed), *missing_flags(data, "observe")],
        exhibits=[*table("judge", title, note, rows, columns, text_columns=2)],
        question=Question.SHOWS,
        checks=[
            Flag(own[0]["who"], f"The judge tells high from low {listed(r['trait'] for r in own)}.")
            for own in grouped((row for row in rows if row["usable"]), "who")
        ],
    )


def _finding(rows: list[Row]) -> Finding:
    rated, texts = having(rows, "rating"), count(rows[0]["texts"], "text")
    sentences = [
        f"Over {count(own[0]['rated_texts'], 'text')}, its mean rating as a judge was "
        + listed(f"{HUNDREDTHS.phrase(row, 'rating')} for {row['trait']}" for row in own)
        + "."
        for own in grouped(rated, "rated_texts")
    ]
    if unrated := [row["trait"] for row in rows if row not in rated]:
        sentences.append(f"Too few of the {texts} were rated to score {listed(unrated)}.")
    return Finding(rows[0]["who"], " ".join(sentences), doubt(rows))
