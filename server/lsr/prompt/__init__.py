"""All that the model reads: the code around a function, its tests, and feedback on a failure.

`gathering.py` collects it from the workspace. `excerpts.py` chooses the tests' cases, and
`pieces.py` ranks the code nearby, which `abridging.py` shortens. `context.py` fits both into a
budget, and `wording.py` puts them in words.
It may use `judge` and every package below that.
"""
