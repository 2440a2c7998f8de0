"""Random interruptions of a review, through LSP. After each, the user's work is all there."""

import random
import subprocess
import sys

import pytest

from tests.waiting import eventually

SOURCE = 'def f(x):\n    """Twice x."""\n    raise NotImplementedError\n\n\ndef g(x):\n    raise NotImplementedError\n'
TESTS = "from m import f, g\ndef test_f(): assert f(2) == 4\ndef test_g(): assert g(2) == -2\n"
BROKEN = "def test_f_never(): assert f(2) == 'a'\ndef test_g_never(): assert g(2) == 'a'\n"
BODIES = {"f": ["return x + 2", "return x * 2"], "g": ["return -x"]}
RIGHT = {"f": lambda x: 2 * x, "g": lambda x: -x}
STEPS = 2


class Review:
    def __init__(self, project, connect, seed):
        self.project = project.write({"m.py": SOURCE, "test_m.py": TESTS})
        self.connect = connect
        self.rng = random.Random(seed)
        self.client = None
        # What the user has done and seen, by function.
        self.answers = {"f": {}, "g": {}}
        self.rows = {"f": [], "g": []}

    async def start(self):
        self.client = await self.connect("pass", streams=True, answers=BODIES, suggestions=False)
        self.client.show_results()

    def pick(self):
        result = self.client.results[self.rng.choice("fg")]
        return result, self.rng.choice(result.questions).example

    async def answer(self):
        result, example = self.pick()
        right = str(eval(example.call, dict(RIGHT)))
        answer = self.rng.choice(["skip", "right", "right"])
        if answer == "right" and right != example.outcome:
            answer = "wrong"
        about = {"result": result.id, "call": example.call, "outcome": example.outcome}
        await self.client.run("lsr.answer", **about, answer=answer, value=right)
        self.answers[result.name][example.call] = answer

    async def withdraw(self):
        result, example = self.pick()
        await self.client.run("lsr.withdraw", result=result.id, call=example.call)
        self.answers[result.name].pop(example.call, None)

    async def ask(self):
        result, _ = self.pick()
        call = f"{result.name}({self.rng.randrange(50, 99)})"
        assert (await self.client.run("lsr.ask", result=result.id, code=call))["status"] == "ok"

    async def edit(self, old, new):
        self.client.edit(self.client.text.replace(old, new, 1))
        await self.client.run("lsr.log")  # The server has then had its turn.
        assert all(each.state != "passed" for each in self.client.results.values())

    async def edit_elsewhere(self):
        await self.edit("\ndef g", "\n# More.\ndef g")

    async def edit_the_docstring(self):
        await self.edit("Twice", "Twice, really")

    async def break_the_tests_for_a_while(self):
        self.project.write({"test_m.py": TESTS + BROKEN})
        for name in "fg":
            await self.client.until(name, "failed")
        self.check()
        self.project.write({"test_m.py": TESTS})

    async def search_again_and_dismiss(self):
        running = self.client.run()
        if self.rng.random() < 0.5:
            await running
        await self.client.run("lsr.log")
        self.client.lsp.protocol.notify("lsr/stop", {})
        await running
        # A search for another docstring starts with only the rows that have answers.
        self.rows["f"] = []

    async def restart(self):
        self.project.write({"m.py": self.client.text})
        await self.client.kill()
        await self.start()
        await eventually(lambda: self.client.results)

    def check(self):
        for name, result in self.client.results.items():
            calls = [each.example.call for each in result.questions]
            assert calls[: len(self.rows[name])] == self.rows[name]
            self.rows[name] = calls
            given = {each.example.call: each.answer for each in result.questions if each.answer}
            assert given == self.answers[name] and result.hasBody
        assert len(self.client.results) == 2

    async def settle(self):
        """Every result passes again, and each open row has the outcome of the body on offer."""
        results = await eventually(lambda: is_settled(self.client.results) and self.client.results)
        for name, result in results.items():
            [file, *_] = (await self.client.run("lsr.changes", results=[result.id]))["files"]
            module = {}
            exec(file["text"], module)
            for question in result.questions:
                assert question.example.outcome == str(eval(question.example.call, module)), name


def is_settled(results):
    return all(each.state == "passed" and not each.isOutdated for each in results.values())


ACTIONS = [
    Review.answer,
    Review.answer,
    Review.withdraw,
    Review.ask,
    Review.edit_elsewhere,
    Review.edit_the_docstring,
    Review.break_the_tests_for_a_while,
    Review.search_again_and_dismiss,
    Review.restart,
]


@pytest.mark.parametrize("seed", [1, 2])
async def test_no_interruption_loses_a_body_an_answer_or_a_row(doubling, connect, seed):
    review = Review(doubling, connect, seed)
    await review.start()
    await review.client.run("lsr.generateAll")
    review.check()
    for action in review.rng.sample(ACTIONS * STEPS, len(ACTIONS) * STEPS):
        print(action.__name__)
        await action(review)
        review.check()
        await review.settle()
        review.check()

    client = review.client
    await client.run("lsr.acceptResults", results=[each.id for each in client.results.values()])
    client.save_the_last_edit()
    tests = [
        answer for given in review.answers.values() for answer in given.values() if answer != "skip"
    ]
    command = [sys.executable, "-B", "-m", "pytest", "-q", "-pno:cacheprovider"]
    assert f"{2 + len(tests)} passed" in subprocess.check_output(
        command, cwd=doubling.root, text=True
    )
    assert not client.results
