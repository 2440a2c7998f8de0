"""The language server. docs/contributing/protocol.md lists its commands and messages.

Start at `server.py`, which wires messages to their handlers, and then read `commands.py`.
Its code runs on the event loop, unless it says that it runs on the model's thread.
It may use `api`.
"""
