"""Several functions: which ones, in what order, and creating one that is missing.

`work.py` leads: `scope.py` finds the functions, `solver.py` gives each its turns as an ordinary
session, `culprit.py` weighs rival fixes, and `settling.py` confirms all the bodies together.
It may use `session` and every package below that.
"""
