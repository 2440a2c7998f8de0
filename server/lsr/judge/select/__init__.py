"""Chooses the tests that exercise a function, so that a search need not run all of them.

The choice only makes the search fast. What it misses, `judge.confirm` finds.

`discovery.py` is the way in. It takes the tests that the user has named (`given.py`), or looks
for some (`searching.py`). Both run tests with a tripwire in place of the body (`probe.py`), pick
those that are about the function (`keys.py`), and end in `concluding.py` or in an error
(`refusals.py`, `blockers.py`). The result is a `RelevantTests` (`findings.py`).

`bearing.py` and `independence.py` tell what the source alone shows about a test. Confirming
relies on `bearing.py` too, so in doubt that says that a test may reach the function.

It may use `judge.run`, plain runs from `judge.confirm`, `workspace`, `source`, `core` and the
sandbox's messages.
"""
