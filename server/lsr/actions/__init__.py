"""The use cases that the editor, the terminal and the benchmark all run."""
