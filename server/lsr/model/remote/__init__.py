"""A model on a server with the OpenAI completions API, or on Ollama.

Start at `model.py`. It may use `model.templates`, `model.local.cores` and `core`.
"""
