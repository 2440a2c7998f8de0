"""Bodies that pass the tests without doing the job: tables of their answers, and constants."""
