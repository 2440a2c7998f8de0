"""Collects and runs tests with the project's own runner: pytest, Django's or unittest's.

Whichever it is, the rest of the sandbox sees only `cases.Case` and `cases.CaseEnding`. `selection`
chooses among the cases, and `schedule` orders them. It may use `confine` and `inject`.

To add a runner, for instrumented runs:

1. Write `NAME_runner.py`, with a `run` that takes a `cases.CollectionListener`. It tells the
   listener of each file as it is imported, makes a `Case` for each test, and ends by calling
   `listener.serve(cases)`. A case's `run` runs that one test. `unittest_runner.run` is the
   shortest example.
2. Choose it in `choice.run`. What that needs to know about the project goes in `messages.Collect`.

And for plain runs, which decide a pass:

3. Add its name to `messages.RunnerName`. The server chooses among those in
   `lsr.judge.confirm.commands`.
4. Give its command line in `plain.command`.
5. Write `plain/for_NAME.py`, which only listens, and tells `plain.notes` of the collected tests
   and of each one's beginning and end. Its ids must be those of step 1. Load it by that command
   line, as for pytest, or in `plain.start`, as for unittest.
"""
