"""The names that a part of the page uses, and what they mean.

Most stand in `terms.yaml`. A name is explained once, in the first part that uses it.
"""

import re
from collections.abc import Iterator
from importlib.resources import files
from typing import NamedTuple

import yaml

from inspect_persona._inputs.instruments import TRAIT_OF_INITIAL
from inspect_persona._inputs.personas import NO_PERSONA, load_team
from inspect_persona._questionnaire.flags import FLAGS
from inspect_persona._results import Data, Grid, Section
from inspect_persona._results.charts import Chart
from inspect_persona._results.formats import listed
from inspect_persona.report._layout import LEFT_OUT

# Stricter than the pattern for line breaks, since a model may be called O3.
_CODE = re.compile(r"(?<![\w+-])(?=\w[-+]|\w\d\w)(?:[ECAON][-+1-9])+(?![\w+-])")
_AS_A_NAME = r"(?m)(?:“|^|, |[Tt]eam |minus |against ){}(?=$|[”,:)]| \(| minus| against)"


class Term(NamedTuple):
    name: str
    meaning: str
    pattern: str
    sections: str = ""
    """If the word has other meanings elsewhere, the names of the sections where it has this one."""


class Glossary:
    """Hands out each term the first time that a text uses it."""

    def __init__(self, data: Data) -> None:
        written = yaml.safe_load(files(__package__).joinpath("terms.yaml").read_text("utf-8"))
        self._teams = list(_teams(data))
        self._terms = [
            *self._teams,
            *(Term(flag, f"A flag: {meaning}.", rf"\b{flag}\b") for flag, meaning in FLAGS.items()),
            *(Term(name, **{"pattern": rf"\b{name}\b"} | each) for name, each in written.items()),
        ]
        self._has_code = False
        self._explained: set[Term] = set()

    def of(self, section: str, text: str) -> tuple[list[Term], list[Term]]:
        """The terms in a text that are new, and those that were explained before."""
        # A team's meaning holds codes, which must be explained in turn.
        text += "".join(f"\n{t.meaning}" for t in self._teams if re.search(t.pattern, text))
        if not self._has_code and (code := _CODE.search(text)):
            self._terms.insert(0, _code(code[0]))
            self._has_code = True
        used = [
            term
            for term in self._terms
            if section in (term.sections.split() or [section]) and re.search(term.pattern, text)
        ]
        new, old = ([t for t in used if (t in self._explained) == each] for each in (False, True))
        self._explained.update(new)
        return new, old


def spelled(code: str) -> str:
    """A code such as E+N3 in words, or nothing if it is none."""
    if not _CODE.fullmatch(code):
        return ""
    sides = {"+": "high {}", "-": "low {}"}
    return listed(
        sides.get(sign, f"{{}} at level {sign}").format(TRAIT_OF_INITIAL[letter.lower()])
        for letter, sign in zip(code[::2], code[1::2], strict=True)
    )


def _code(example: str) -> Term:
    letters = ", ".join(f"{letter.upper()} {trait}" for letter, trait in TRAIT_OF_INITIAL.items())
    meaning = (
        f"A persona: a prompt that asks the model for {spelled(example)}. In such a code, + is "
        f"high, - is low and a digit is a level from 1 to 9. The letters are {letters}."
    )
    return Term(example, meaning, _CODE.pattern)


def _teams(data: Data) -> Iterator[Term]:
    """From the debates where there are any, since a user's own team may have one of these names."""
    for name in ("none", "same", "different"):
        debates = (r for team in data.study.debates if team.name == name for r in team.debates)
        cast = dict.fromkeys(turn.persona for record in debates for turn in record.turns)
        personas = list(cast or dict.fromkeys(each.name for each in load_team(name).personas))
        meaning = f"The team whose agents have the personas {listed(personas)}."
        if personas == [NO_PERSONA.name]:
            meaning = "No persona. The model, or a team of its agents, is then the control."
        elif len(personas) == 1:
            meaning = f"The team in which every agent has the persona {personas[0]}."
        yield Term(name, meaning, _AS_A_NAME.format(name))


def words_of(section: Section) -> str:
    """What a section shows, a phrase to a line. Prompts and transcripts are not its own words."""
    phrases = [section.introduction]
    phrases += [part for f in section.findings for part in (f.subject, f.text, f.detail, f.caution)]
    phrases += [part for each in (*section.flags, *section.checks) for part in each]
    for exhibit in section.exhibits:
        phrases += [exhibit.title, exhibit.note.partition(LEFT_OUT)[0]]
        if isinstance(exhibit, Grid):
            rows = (row[: exhibit.text_columns] for own in exhibit.groups.values() for row in own)
            phrases += [*exhibit.headers, *exhibit.groups, *(c.text for row in rows for c in row)]
        elif isinstance(exhibit, Chart):
            phrases += [exhibit.axis, *exhibit.series, *(guide.label for guide in exhibit.guides)]
    return "\n".join(phrases)
