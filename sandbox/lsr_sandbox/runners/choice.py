"""Which runner collects the tests of an instrumented run."""

from __future__ import annotations

import sys

from lsr_sandbox.messages import Collect, Config
from lsr_sandbox.runners import django_runner, unittest_runner
from lsr_sandbox.runners.cases import CollectionListener


def run(listener: CollectionListener, config: Config, collect: Collect) -> None:
    """Returns, or raises, only if the runner stops before it has collected."""
    if collect["manage"]:
        django_runner.run(listener, collect)
    elif not (collect["files"] or collect["whole"]):
        listener.serve([])
    elif "pytest" in sys.modules:  # `preloading` has imported it, if it is installed.
        from lsr_sandbox.runners import pytest_runner

        pytest_runner.run(listener, config, collect)
    else:
        unittest_runner.run(listener, collect)
