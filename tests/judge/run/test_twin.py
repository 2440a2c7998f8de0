"""The same tests in a second sandbox."""

import contextlib

from lsr.core.cancel import NEVER
from lsr.core.verdict import Program


def test_a_twin_keeps_the_texts_and_the_runner_that_its_suite_began_with(project):
    project.write(
        {
            "m.py": "def f(x):\n    raise NotImplementedError\n",
            "test_m.py": "from m import f\ndef test_it(tmp_path):\n    assert f(2) == 4\n",
        }
    )
    suite = project.suite()
    suite.relevant.way = "plain"  # Then its first request comes before its worker has started.
    suite.runner.workspace.buffers[project.root / "test_m.py"] = "typed since"
    twin = suite.twin(NEVER)
    with contextlib.closing(twin.runner.worker):
        assert twin.check(Program("return x * 2\n")).is_pass
        assert twin.runner.worker is not suite.runner.worker
