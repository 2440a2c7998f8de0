"""Keeps workspace code from the user's files, network and variables, and limits what it uses.

`layers` chooses among the mechanisms of `linux`, `throwaway`, `macos` and `windows`. `guard` works
inside Python on every system. `refusals` tells whether one of them is behind a failure.

It may use `inject`, to know the candidate's frames from the project's own.
"""
