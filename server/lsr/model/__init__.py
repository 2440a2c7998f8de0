"""The llama.cpp engine, prompts, the model store and the remote engine."""
