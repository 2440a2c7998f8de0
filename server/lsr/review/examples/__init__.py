"""The calls that the tests leave open, and what a body gives for them.

`trials.py` makes calls in the sandbox. `inputs.py` starts from those that the tests make, and
`variations.py` changes one thing in each, towards the `edges` of its kind of value. `evidence.py`
runs them, `chooser.py` finds the most telling ones, and `choosing.py` makes rows of them.
It may use what `review` may use, but not `vetting`, `formatting` or `answers`.
"""
