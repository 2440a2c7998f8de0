"""Every call into llama.cpp. Its names change between releases, so they stay in this package.

Only the model's own process imports it. It may use `offload`, `model.store` and `core`.
"""
