"""A project's files, configuration and interpreter: reading them, watching them, and saving.

Start at `files.py`, and then read `index.py`. It may use `source` and `core`.
"""
