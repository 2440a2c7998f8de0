"""A model on a server with the OpenAI completions API, or on Ollama."""
