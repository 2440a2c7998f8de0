"""The plain run: the project's own test command, in a process of its own.

One thing differs from the user's run, besides confinement: the text of the edited files.
`command` starts it, `start` runs first in each of its Pythons, and a listener for pytest or for
unittest tells `notes` how the tests end.

It may use `observe`, `runners`, `confine` and `inject`, but it instruments nothing.
"""
