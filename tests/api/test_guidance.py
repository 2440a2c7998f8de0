"""What the model is told, and the names that it is steered away from."""

import pytest

from lsr.api import preparing
from lsr.api.target import basis_of, function_of

CODE = """
    import math
    RATES = {f"country {n}": n for n in range(3)}
    CODES = %r
    def helper(x, *, scale=1):
        return x * scale
    def unwritten(x):
        raise NotImplementedError
    class Box:
        def __init__(self):
            self.items = []
        def f(self, row):
            '''Look the row up in CODES, or raise Unknown.'''
            # TODO: use the helper
            raise NotImplementedError
    """ % {f"code {n}": n for n in range(100)}
TESTS = """
    import pytest
    from m import Box
    ROW = {"a": 1}
    @pytest.fixture
    def answer(): return 6 * 7
    def test_row(answer): assert Box().f(ROW) == answer
    @pytest.mark.skip
    def test_skipped(): assert Box().f("skipped") == 0
    @pytest.mark.parametrize("row", [[300]])
    def test_change(row):
        row[0] *= -1
        assert Box().f(row) == 42
    """


@pytest.fixture
def box(project):
    errors = "class Unknown(Exception):\n    pass\n"
    return project.write({"m.py": CODE, "errors.py": errors, "test_m.py": TESTS})


@pytest.fixture
def prepared(box):
    target = box.target("m.py::Box.f")
    parts = target, basis_of(target, {}), function_of(target, {})
    return preparing.with_tests(box.client.resources, *parts, lambda: False, None)


def test_the_prompt_shows_values_shapes_hints_and_names_but_no_stub(box, capsys):
    status, result = box.cli("generate", "m.py::Box.f", "--show-prompt")
    prompt = result["prompt"]
    assert status == 0 and "assert Box().f({'a': 1}) == 42" in prompt
    assert "CODES = {'code 0': 0, 'code 1': 1, 'code 2': 2, ...}" in prompt
    assert "use the helper" in prompt and "from errors import Unknown" in prompt
    assert "row = [" in prompt and "skipped" not in prompt and "unwritten" not in prompt


def test_a_name_of_the_project_is_imported(box, model):
    model("if not row:\n    raise Unknown\nreturn 42")
    assert box.cli("generate", "m.py::Box.f")[1]["imports"] == ["from errors import Unknown"]


def test_faults_are_sure_only_where_the_set_of_names_is_complete(prepared):
    sureness = {
        "return math.nope(1)": True,
        "return nope(row)": True,
        "return self.f(row)": True,
        "return self.things": False,
        "self.items.push(1)": False,
        "return helper(1, size=2)": False,
        "for each in row:\n    print(later)": False,
        "try:\n    math.nope\nexcept Exception:": None,
        "return self.items.count(helper(math.pi, scale=2))": None,
        "return [x.real for x in row] or Unknown(Counter())": None,
        "self.cache = 1\nreturn self.cache": None,
        "row = 'a'\nreturn row.upper()": None,
        "return self.f(row[1:]) if row else 0": None,
    }
    faults = {line: prepared[1].insight.fault_in(line + "\n") for line in sureness}
    assert {line: fault and fault.is_sure for line, fault in faults.items()} == sureness


def test_the_search_takes_a_real_attribute_before_a_likelier_made_up_one(box, model):
    model("return len(self.things) + 42", "return len(self.items) + 42")
    assert next(each for each in box.search("m.py::Box.f") if each.verified).candidates == 1


def test_a_fragment_is_called_one(doubling, model):
    model("y = x * 2")
    assert "only a fragment" in doubling.cli("generate", "m.py::f")[1]["message"]
