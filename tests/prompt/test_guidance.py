"""What the model is told."""

import pytest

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


def test_a_fragment_is_called_one(doubling, model):
    model("y = x * 2")
    assert "only a fragment" in doubling.cli("generate", "m.py::f")[1]["message"]


def test_the_prompt_shows_what_a_fake_a_fixture_and_a_sketched_helper_are(project):
    code = """
        def rate(day):
            '''The rate of exchange on that day.'''
            raise NotImplementedError
        def f(bank):
            '''Use rate.'''
            raise NotImplementedError
        """
    tests = """
        import pytest
        from m import f
        class FakeBank:
            def balance(self): return 7
        @pytest.fixture
        def bank(): return FakeBank()
        @pytest.fixture
        def unused(): return 1
        def test_it(bank): assert f(bank) == 14
        """
    project.write({"m.py": code, "test_m.py": tests})
    prompt = project.cli("generate", "m.py::f", "--show-prompt")[1]["prompt"]
    assert "return FakeBank()" in prompt and "return 7" in prompt and "unused" not in prompt
    assert "rate(day). The rate of exchange on that day." in prompt


def test_a_budget_in_tokens_ends_a_search(doubling, model):
    model("return 0", endless=True)
    status, result = doubling.cli("generate", "m.py::f", "--tokens", 40)
    assert status == 1 and 40 <= result["tokens"] < 60
    assert "raise `tokens`" in doubling.cli("generate", "m.py::f", "--tokens", 1)[1]["message"]


def test_no_secret_that_a_test_reads_reaches_the_model(project, model, monkeypatch):
    monkeypatch.setenv("MY_TOKEN", "made-up-from-the-shell")
    tests = """
        import os
        from m import f
        TOKEN = os.environ["MY_TOKEN"]
        def test_shell(): assert f(TOKEN) == 1
        def test_file(): assert f(open(".env").read()) == 1
        """
    files = {"m.py": "def f(x): ...", "test_m.py": tests, ".env": "API_KEY=made-up-in-a-file\n"}
    made = model("return x")
    project.write(files).search(allow_env=("MY_TOKEN",)).wait()
    read = [str(each.context.conversation(each.feedback)) for each in made.prompts]
    assert any("but it gave" in each for each in read) and "made-up" not in "".join(read)
