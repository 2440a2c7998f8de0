"""The user's answers to examples, as tests."""
