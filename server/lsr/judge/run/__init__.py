"""Quick, instrumented runs of those tests: the worker, its warm session, and their verdicts."""
