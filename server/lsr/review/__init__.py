"""What stands between a body that passes its tests and the user.

`vetting` says whether a body is junk and finds its warnings, `formatting` tidies it, `examples`
finds the calls that the tests leave open, `questions.py` keeps those that are on show, and
`answers` turns the user's replies into tests.
It may use `prompt` and every package below that.
"""
