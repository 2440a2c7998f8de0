"""A model on a server with OpenAI's API for completions or for chat, or on Ollama.

Start at `model.py`.
It may use `model.templates`, `model.local.cores`, `source.thoughts` and `core`.
"""
