"""A passing body is tidied before it is offered."""

import pytest

from lsr.review.formatting.tidying import with_imports_on_top, with_users_comments
from lsr.source.function import Module

TESTS = "from m import f\ndef test(): assert f([1, 2]) == 3 and f([4]) == 4 and f([]) == 0\n"
STUB = 'def f(items):\n    """Add them."""\n    pass\n'


def written(project, model, body, source=STUB, **files):
    model(body)
    project.write({"m.py": source, "test_m.py": TESTS, **files})
    status, result = project.cli("generate", "m.py::f", "--write")
    assert status == 0, result
    return result


@pytest.mark.parametrize(
    ("body", "tidy"),
    [
        ("import os\nreturn sum(items)", "return sum(items)"),
        ("# For fsum.\nimport math\n\nreturn math.fsum(items)", "return math.fsum(items)"),
        ("import plugin\nreturn sum(items)", None),
        ("if not items:\n    return 0\nreturn sum(items)", None),
        ("if len(items) == 1:\n    return items[0]\nelse:\n    return sum(items)", None),
        ("try:\n    import os\nexcept ImportError:\n    pass\nreturn sum(items)", None),
    ],
)  # fmt: skip
def test_only_a_needless_import_is_taken_out(body, tidy):
    function = Module(STUB, "m.py").named("f")
    assert with_imports_on_top(function, f"{body}\n") == f"{tidy or body}\n"


def test_a_fix_keeps_each_comment_beside_its_line():
    function = Module("def f(x):\n    # Why.\n    y = x  # Here.\n    return y\n", "m.py").named(
        "f"
    )
    fixed = with_users_comments(function, "y = x + 1\nreturn y\n")
    assert fixed == "# Why.\ny = x + 1  # Here.\nreturn y\n"


def test_imports_move_up_and_the_users_comments_stay(project, model):
    source = "from functools import cache\n\n\ndef f(items):\n    # Left to right.\n    # TODO\n    pass\n"
    body = "import operator\nfrom functools import reduce\nreturn reduce(operator.add, items, 0)"
    written(project, model, body, source)
    assert (project.root / "m.py").read_text() == (
        "import operator\nfrom functools import cache, reduce\n\n\n"
        "def f(items):\n    # Left to right.\n    return reduce(operator.add, items, 0)\n"
    )


def test_the_projects_formatter_and_linter_touch_only_the_body(project, model):
    config = {"ruff.toml": "[lint]\nselect = ['F541', 'E741']\n"}
    result = written(project, model, "l=items\nreturn sum( l )+len(f'')", f"X=1\n{STUB}", **config)
    assert result["body"] == 'l = items\nreturn sum(l) + len("")\n'
    assert (project.root / "m.py").read_text().startswith("X=1\ndef")
    assert [(w["kind"], w["line"], "E741" in w["message"]) for w in result["warnings"]] == [
        ("lint", 1, True)
    ]
    assert not (project.root / ".ruff_cache").exists()


def test_a_formatter_that_is_missing_or_broken_is_named(project, model):
    model("return sum( items )")
    files = {"m.py": STUB, "test_m.py": TESTS, "ruff.toml": "line-length = 'long'"}
    assert project.write(files).search().wait().progress.program.body == "return sum( items )\n"
    assert any("ruff failed" in each for each in project.notices)


def test_the_written_form_is_kept_if_only_that_passes(project, model):
    source = "import inspect, m\ndef test_source(): assert 'sum( ' in open(m.__file__).read() or 'sum( ' in inspect.getsource(m)\n"
    files = {"test_source.py": source, "ruff.toml": ""}
    assert (
        written(project, model, "return sum( items )", **files)["body"] == "return sum( items )\n"
    )
