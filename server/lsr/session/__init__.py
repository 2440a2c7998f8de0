"""One function's life: prepare, search, confirm, offer. It owns the budget and the basis.

Start at `session.py`, which holds what lasts, and then read `run.py`, which does the work.
It may use `review` and every package below that.
"""
