"""The user's answers to examples, as tests.

`replies.py` turns an answer into an `Expectation`, and `home.py` finds the file for it.
`writing.py` puts it there, and `answers.py` keeps a function's answers until they are saved.
It may use `examples`, `formatting`, and what `review` may use.
"""
