"""Decides whether a pass is true. It fails closed: what is not known gives `unconfirmed`.

A *plain run* is the project's own test command, with one change: the text that Python reads for
the edited files. Only such a run can show that the project's tests pass. A *watched run* is an
instrumented one of the same tests, which tells which of them call the function. A *tripwire* is
a body that only raises, so that the tests that reach it show themselves.

A body passes if all of this holds:

- In the plain run no test fails or is skipped because of it. A failure is excused only if
  the test surely waits for another stub, or if it never calls the function and further runs
  show that the body has no part in it.
- Every test that may bear on the function has given a verdict, and the command has no complaint
  of its own, such as too little coverage.
- A passing test, or an import, has called the function.
- If its result may follow the order of a set, it passes under other hash seeds too.

Read in this order:

1. `decide.py`: the rules, as one pure function from what was observed to a verdict.
2. `confirmation.py`: gathers those observations for one body, with the runs in `runs.py`.
3. `observing.py`: turns a test's results into what `decide` takes.
4. `plain.py` makes a plain run, of the commands in `commands.py`, and `plain_results.py` reads
   its report. `watching.py` makes the watched run.
5. `seeds.py` and `hashing.py`: the other hash seeds, and when they are worth trying.
6. `agreeing.py`: checks a given body from start to end, and brings the quick runs into line
   when a plain run contradicts them.

It may use `judge.run`, `judge.select`, `workspace`, `source`, `core` and the sandbox's messages.
"""
