"""Every decision about what to write next. It has no I/O and no clock, and one random generator.

The default strategy is `lsr.py`, and the paper's are in `paper.py`. A strategy reaches the model
and the judge only through the protocols of `core`. It may use `source` and `core`.
"""
