"""Persona codes such as E+C-, wherever they stand in a text."""

import re

# In a team's name each code keeps its comma, so that a line can break after it.
CODE = re.compile(r"(?<![\w+-])(?:(?:[ECAON][-+1-9])+|(?!0{5})[-+0]{5})(?![\w+-]),?")
