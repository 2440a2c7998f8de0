"""All that the model reads: the code around a function, its tests, and feedback on a failure.

`gathering.py` collects it, and `wording.py` puts it in words.
It may use `judge` and every package below that.
"""
