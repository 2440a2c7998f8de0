"""Chooses and runs the tests of a function, and gives verdicts on its bodies.

A pass means that the project's own test command, run on the edited text with nothing
instrumented, has found no failure that is due to the body, and that a passing test or an import
has called the function. If a test that may bear on the function gives no verdict, the body is
`unconfirmed`, which is no pass. What is not known never counts in a body's favour.

That command is too slow for every candidate, so there are two kinds of verdict:

- A quick one comes from an instrumented run of a few chosen tests. It ranks the candidates of a
  search, and is at best `unconfirmed`.
- A confirmed one comes from the project's own command. Only such a one is reported as a pass.

Read in this order:

1. `judge.py`: what a search asks. It has `timings.py` for deadlines, and `pruning.py` for bodies
   that are not finished.
2. `confirm/`: how a pass is decided.
3. `select/`: how the few tests are chosen. A test that it misses is found in confirming.
4. `run/`: the sandboxed workers, and the runs that they make.
5. `basis.py`: the files and settings for which a verdict holds.
6. `insight.py`, `parallel.py` and `recorded.py`: hints for a search, testing on spare cores, and
   replaying verdicts in a benchmark.

It may use `workspace`, `source`, `core` and the sandbox's messages.
"""
