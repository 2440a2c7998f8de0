"""What a stub is, and when `lsr status --check` knows that no test needs one."""

import pytest

from lsr.source.function import Module

STUB = "def f(x):\n    raise NotImplementedError\n"


@pytest.mark.parametrize(
    ("body", "is_stub"),
    [
        ("raise NotImplementedError\n    yield", True),
        ("message = 'later'\n    raise NotImplementedError(message)", True),
        ('"""Adds it. Does nothing if it is there."""', True),
        ('"""Sorts them, ascending by default."""\n    pass', True),
        ('"""Hook for subclasses."""\n    raise NotImplementedError', True),
        ('"""Git hook installer."""', True),
        ('"""Sets the timeout, which can be overridden later."""', True),
        ('"""Hook: called after each total."""', False),
        ('"""Called at the start. Does nothing by default."""\n    pass', False),
        ('"""Subclasses may override this."""\n    ...', False),
        ("pass  # Intentionally empty.", False),
        ("raise TypeError('It is read-only.')", False),
    ],
)
def test_the_one_definition(body, is_stub):
    assert Module(f"def f(x):\n    {body}\n", "m.py").named("f").is_stub == is_stub


@pytest.mark.parametrize(
    ("above", "is_stub"),
    [
        ("class C(typing.Protocol):", False),
        ("class C(asyncio.Protocol):", True),
        ("class C:\n    @functools.singledispatchmethod", False),
        ("class C:\n    @dispatcher.on('f')", True),
    ],
)
def test_what_is_meant_to_stay_empty(above, is_stub):
    assert Module(f"{above}\n    def f(self): ...\n", "m.py").named("f").is_stub == is_stub


NEEDS = "import m\ndef test_it(): {}"
CHECKS = {
    "one test accepts it": (
        {"test_m.py": "import m\ndef run(x):\n    try: return m.f(x)\n    except Exception: pass\n"
         "def test_a(): assert run(0) is None\ndef test_b(): assert run(2) == 4"},
        "failed",
    ),
    "an async generator": (
        {"m.py": f"async {STUB}", "test_m.py": NEEDS.format("m.f(1).__anext__")},
        "failed",
    ),
    "a test that is too slow": (
        {"test_m.py": NEEDS.format("__import__('time').sleep(99); m.f(2)")},
        "unconfirmed",
    ),
    "a test that fails first": (
        {"m.py": f"{STUB}def g(): f(1)", "test_m.py": NEEDS.format("assert False; m.g()")},
        "unconfirmed",
    ),
    "a file that does not parse": ({"other.py": "def broken(:"}, "unconfirmed"),
    "a test file that does not load": ({"test_m.py": "import absent, m"}, "unconfirmed"),
    "an unrelated red test": ({"test_m.py": NEEDS.format("assert False")}, "passed"),
    "an error that a test expects": (
        {"test_m.py": "import m, pytest\ndef test_it(): pytest.raises(NotImplementedError, m.f, 1)"},
        "passed",
    ),
}  # fmt: skip


@pytest.mark.parametrize("kind", CHECKS)
def test_status_check_exits_0_only_when_it_knows(project, kind):
    files, expected = CHECKS[kind]
    project.write({"m.py": STUB, "pytest.ini": "", **files})
    status, result = project.cli("status", "--check", "--test-timeout", 2)
    assert (result["status"], status) == (expected, int(expected != "passed"))


@pytest.mark.parametrize("words", ["Hook for subclasses.", "Called at the start."])
def test_a_hook_is_never_overwritten(project, model, words):
    model(answers={"f": ["return x * 2"], "on_start": ["print(x)"]})
    hook = f'def on_start(x):\n    """{words}"""\n    pass\n'
    tests = "import m\ndef test_it(): m.on_start(1); assert m.f(3) == 6"
    project.write({"m.py": hook + STUB, "test_m.py": tests})
    assert project.cli("generate", ".", "--write")[0] == 0
    assert (project.root / "m.py").read_text() == f"{hook}def f(x):\n    return x * 2\n"


def test_a_stub_behind_a_link_is_one_function(project, model):
    model("return x * 2")
    project.write({"real/m.py": STUB, "test_m.py": NEEDS.format("assert m.f(3) == 6")})
    (project.root / "m.py").symlink_to("real/m.py")
    status, result = project.cli("generate", ".", "--write")
    assert (status, len(result["functions"])) == (0, 1) and (project.root / "m.py").is_symlink()


def test_many_stubs_are_confirmed_by_one_run_at_the_end(project, model, tmp_path):
    model(answers={name: [f"return x + {n}"] for n, name in enumerate("fgh")})
    (log := tmp_path / "log").touch()
    tests = "".join(
        f"def test_{n}(): assert m.{name}(5) == {5 + n}\n" for n, name in enumerate("fgh")
    )
    # Only the project's own command gets to the end of its session.
    hook = f"def pytest_sessionfinish(): open({str(log)!r}, 'a').write('x')"
    stubs = "".join(STUB.replace("f(", f"{name}(") for name in "fgh")
    project.write({"m.py": stubs, "test_m.py": f"import m\n{tests}", "conftest.py": hook})
    assert project.cli("generate", ".", "--write", "--allow-write", log)[0] == 0
    assert log.read_text() == "x"


def test_what_the_last_run_refutes_is_searched_again_and_a_gap_writes_nothing(project, model):
    model(answers={"f": ["return x + 2", "return x * 2"], "g": ["return x + 1"]})
    tests = "import m\ndef test_f(): assert m.f(2) == 4\ndef test_g(): assert m.g(1) == 2"
    far = "def test_it(): assert getattr(__import__(chr(109)), chr(102))(3) == 6"
    project.write({"m.py": STUB + STUB.replace("f(", "g("), "test_m.py": tests, "test_z.py": far})
    result = project.cli("generate", ".")[1]
    assert (result["status"], result["functions"][0]["body"]) == ("passed", "return x * 2\n")
    hook = "def pytest_sessionfinish(session): session.exitstatus = 1"
    before = project.write({"conftest.py": hook}).snapshot()
    status, result = project.cli("generate", ".", "--write")
    assert (status, result["status"]) == (1, "unconfirmed") and project.snapshot() == before
