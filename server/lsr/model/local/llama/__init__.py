"""Every call into llama.cpp. Its names change between releases, so they stay in this package."""
