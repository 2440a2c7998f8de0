"""Work on several functions: what is asked for, a workable order, and one set of changes."""
