"""The results that await the user, for one function or many. They outlast edits and restarts.

`board.py` holds an `entry.py` for each function, and keeps its finished body on disk.
`overlay.py` lays a plan's other bodies over the files for an entry's tests, `states.py` says how
an entry stands, and `accepting.py` tests the accepted bodies together, as they would be written.
It may use `plan` and every package below that.
"""
