"""A GGUF model on llama.cpp, in a process of its own.

The server uses `process.py`, which talks through `child.py` to `host.py` in the other process.
There `engine.py` does the work. It may use `model.store`, `model.templates` and `core`.
"""
