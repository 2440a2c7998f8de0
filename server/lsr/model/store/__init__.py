"""Models and GPU builds: which there are, getting them, and where they are kept."""
