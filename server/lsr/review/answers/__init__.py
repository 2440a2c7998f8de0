"""The user's answers to examples, as tests.

`replies.py` turns an answer into an `Expectation`, and `home.py` finds the file for it.
`adding_tests.py` and `doctests.py` write it there, and `answers.py` keeps a session's answers.
It may use `examples`, `formatting`, and what `review` may use.
"""
