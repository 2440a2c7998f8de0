"""A write of four files, and ways to cut it short.

As a program, it makes the write in the given folder and kills itself at the given step.
"""

import itertools
import os
import signal
import sys
from pathlib import Path

from lsr.source.text import Edit
from lsr.workspace.saving import Change, write_all

OLD = "old = 1\n"
NEW = "a_longer_name = 2\n"


def changes_in(root):
    edited = [
        Change(root / name, OLD, [Edit(0, len(OLD), NEW)]) for name in ("a.py", "b.py", "c.py")
    ]
    return [*edited, Change(root / "new.py", "", [Edit(0, 0, NEW)])]


def cutting_short(patch, step, accident):
    """The accident takes the place of the step-th call of `fsync` or `replace`."""
    calls = itertools.count(1)

    def counted(function):
        return lambda *given: accident() if next(calls) == step else function(*given)

    for name in ("fsync", "replace"):
        patch(os, name, counted(getattr(os, name)))


if __name__ == "__main__":
    cutting_short(setattr, int(sys.argv[2]), lambda: os.kill(os.getpid(), signal.SIGKILL))
    write_all(changes_in(Path(sys.argv[1])))
