import pytest

from lsr.bench.results import read_runs
from lsr.cli.main import main
from lsr.source.function import Module
from lsr.source.mutants import mutants

CODE = 'def f(x):\n    """Twice."""\n    return x * 2  # so\n\ndef g():\n    """Untested."""\n    return 1\n'


@pytest.mark.parametrize("words", [[], ["--mutate"]])
def test_a_project_is_scored_and_left_alone(doubling, model, tmp_path, capsys, words):
    toy = model("return x * 2")
    out = tmp_path / "out.jsonl"
    before = doubling.write({"m.py": CODE}).snapshot()
    command = ["bench", "project", str(doubling.root), "--split=all", f"--out={out}", *words]
    assert main(command) == 0 and doubling.snapshot() == before
    (run,) = read_runs([out])
    assert (run.task, run.hidden) == ("my project/m.py::f", True) and toy.evaluated
    assert "m.py::g is left out" in capsys.readouterr().err
    assert main(command) == 0 and len(out.read_text().splitlines()) == 1


def test_a_mutant_differs_in_one_place():
    function = Module("def f(a, b):\n    # why\n    return a * (b or 1)\n", "").functions[0]
    changed = ["None", "a + (b or 1)", "a * (b and 1)", "a * (b or 2)"]
    assert mutants(function) == [f"# why\nreturn {each}\n" for each in changed]
