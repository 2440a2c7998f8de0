"""A GGUF model on llama.cpp, in a process of its own."""
