"""Records to numbers, for the scorers and the tables alike.

These modules import numpy and scipy, so code that the entry point loads imports them late.
"""
