"""Racing candidates under a budget of calls, and confirming one on units that were sealed.

A candidate is whatever is compared, such as a team or a prompt. A unit is what it is tried on, such
as a question or a conversation. `race` decides what to try, `rungs` runs that as Inspect logs from
which it can resume, and `ledger` keeps the calls within the budget. `rewriter` has a model write
new candidates.
"""
