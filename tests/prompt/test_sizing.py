"""How large a prompt is, and what it keeps when it is short of room."""

import math
from pathlib import Path

import pytest

from lsr.core.protocols import Feedback
from lsr.core.settings import Settings
from lsr.model.speeds import known_speed, note_speed
from lsr.prompt.context import LEFT_OUT, prompt_context_for
from lsr.prompt.sizing import prompt_size
from lsr.source.function import Module


def context_for(docstring, tests=(), tokens=400):
    function = Module(f'def f(x):\n    """{docstring}"""\n', "m.py").named("f")
    return prompt_context_for(function, tests, lambda *_: None, tokens)


@pytest.mark.parametrize(
    ("settings", "speed", "size"),
    [
        (Settings(), None, 600),
        (Settings(), 10, 400),
        (Settings(), 80, 900),
        (Settings(budget=120), 80, 1900),
        (Settings(), math.inf, 2500),
        (Settings(tokens=4000), math.inf, 800),
        (Settings(prompt_tokens=0), 80, 0),
    ],
)
def test_the_size_follows_the_speed_and_the_budget(settings, speed, size):
    assert prompt_size(settings, speed) == size


def test_a_speed_is_remembered_and_only_a_large_change_replaces_it(own_home):
    def after(speed):
        note_speed(Path("m.gguf"), Settings(), speed)
        return known_speed(Path("m.gguf"), Settings())

    (own_home / "speeds.json").write_text("damaged")
    assert [after(80.0), after(95.0), after(400.0)] == [80, 80, 400]
    assert known_speed(Path("m.gguf"), Settings(threads=1)) is None


def test_each_required_error_is_shown_once_however_little_room_there_is():
    plain = [f"assert f({n}) == {n}" for n in range(50)]
    errors = [
        "f(-10) raises ValueError('low')",
        "f(-1) raises ValueError('low')",
        "f(0) raises Zero",
    ]
    shown = context_for("Words.", plain + errors, tokens=50).tests
    assert shown[-2:] == tuple(errors[1:]) and len(shown) < 8


def test_a_docstring_too_long_to_read_keeps_its_start_and_its_end():
    words = context_for(f"First. {'More. ' * 5000}Last.").docstring
    assert words.startswith("First.") and words.endswith("Last.") and LEFT_OUT in words
    assert len(words) < 3100


def test_feedback_leaves_the_first_prompt_as_its_start():
    context = context_for("Words.", ["assert f(1) == 1"])
    first, _ = context.conversation(None)
    reminding, _ = context.conversation(Feedback(None, "Cases."))
    refining, _ = context.conversation(Feedback("    return 0\n", "Cases."))
    assert reminding[-1]["content"].startswith(first[-1]["content"]) and refining[:2] == first
