"""Checks that share one sandbox. `project.try_body` starts one each time, which costs a second."""

import os
import subprocess
import sys

import lsr

STUB = "def f(x):\n    raise NotImplementedError\n"
RIGHT = "return x * 2"
# It is right only for 2.
WRONG = "return x + 2"


def checked(project, body, target="m.py::f", **options):
    """As `lsr check` would, it finds the workspace's root and settings by itself."""
    found = lsr.Target.find(f"{project.root}/{target}", python=sys.executable, **options)
    return project.client.check(found, body)


def assert_passes(project, body=RIGHT, *, count=None, **options):
    """With nothing left out, and no file changed."""
    before = project.snapshot()
    check = checked(project, body, **options)
    assert (check.verdict.status, check.verdict.not_run) == ("passed", ()), check.message
    assert count in (None, check.verdict.passed)
    assert project.snapshot() == before


def assert_fails(project, body=WRONG, **options):
    before = project.snapshot()
    check = checked(project, body, **options)
    assert check.verdict.status == "failed", check.message
    assert project.snapshot() == before


def assert_tells_apart(project, right=RIGHT, wrong=WRONG, **options):
    """The wrong body goes first, so that it fails without what the other check has learnt."""
    assert_fails(project, wrong, **options)
    assert_passes(project, right, **options)


def failed_ids(verdict):
    return [test.id for test in verdict.failures]


def reasons_not_run(verdict):
    return {each.id: each.reason for each in verdict.not_run}


def bare_venv(folder):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder], check=True)
    if os.name == "nt":
        return folder / "Scripts/python.exe", folder / "Lib/site-packages"
    return folder / "bin" / "python", next(folder.glob("lib/*/site-packages"))
