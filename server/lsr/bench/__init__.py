"""Task sets, the benchmark runner and its reports."""
