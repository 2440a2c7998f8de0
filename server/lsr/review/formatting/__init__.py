"""From a body that passes to one that a person would commit.

`tidying.py` moves its imports and restores the user's comments, `tools.py` runs the project's
formatter and linter, and `polish.py` does both and collects the warnings.
It may use `vetting`, and what `review` may use.
"""
