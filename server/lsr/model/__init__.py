"""Prefixes in, likeliest next tokens out. Nothing here knows of the search.

Start at `holder.py`, which chooses among `local`, `remote` and `recorded`. `store` has the files.
It may use `workspace` and every package below that.
"""
