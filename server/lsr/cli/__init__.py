"""The terminal front end: a module for each command, with a `run` that gives the exit status.

Start at `main.py`.
It may use `api` and `reports`, and `lsp`, `mcp` and `bench` for their commands.
"""
