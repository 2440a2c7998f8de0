"""The real model, through llama.cpp."""

import dataclasses

import numpy as np
import pytest

from lsr.core.errors import LsrError
from lsr.core.protocols import Brief, Feedback, Line, Request, Sampling
from lsr.core.settings import Settings
from lsr.model import local_writer
from lsr.model.local_engine import LocalEngine
from lsr.model.prompts import conversation

BRIEF = Brief(
    "double", ("assert double(2) == 4",), "", "def double(x):\n", '    """Twice x."""\n', "    "
)


@pytest.fixture(scope="module")
def engine(real_model):
    loaded = LocalEngine(real_model, Settings())
    yield loaded
    loaded.model.close()


def logits_of(cache, wanted):
    found = {}
    while missing := [tokens for tokens in wanted if tokens not in found]:
        found |= {missing[n]: logits.copy() for n, logits in cache.step(missing).items()}
    return [found[tokens] for tokens in wanted]


def written(writer, request):
    text, lines = request.context, []
    writer.start(request)
    while not any(line.last for line in lines):
        lines = writer.advance()
        text += "".join(line.text for line in lines)
    return text


def test_a_batch_from_a_shared_cache_gives_the_logits_of_decoding_alone(engine):
    def spread(logits):
        weights = np.exp(logits - logits.max())
        return weights / weights.sum()

    prompt = tuple(engine.model.tokenize('def total(prices):\n    """Add up the prices."""'))
    tails = ("\n    return sum(", "\n    result = 0\n    for", "\n    if not", "\n    import")
    wanted = [prompt + tuple(engine.model.tokenize(tail)) for tail in tails]
    engine.cache.clear()
    before = engine.cache.evaluated
    together = logits_of(engine.cache, wanted)
    prefixes = {tokens[:end] for tokens in wanted for end in range(1, len(tokens) + 1)}
    assert engine.cache.evaluated - before == len(prefixes)
    for number, tokens in enumerate(wanted):
        engine.cache.clear()
        (alone,) = logits_of(engine.cache, [tokens])
        # Quantized kernels round differently at each batch size.
        assert np.abs(alone - together[number]).mean() < 0.3
        assert np.abs(spread(alone) - spread(together[number])).sum() < 0.2
        assert np.abs(spread(alone) - spread(together[number - 1])).sum() > 1


def test_a_known_path_costs_nothing_and_deviating_streams_never_repeat(engine):
    writer = engine.writer(BRIEF, Sampling(max_tokens=24))
    greedy, spent = written(writer, Request(mode="greedy")), writer.tokens
    assert greedy.startswith("    return") and greedy.endswith("\n")
    assert (written(writer, Request(mode="greedy")), writer.tokens) == (greedy, spent)
    others = [written(writer, Request(mode="deviate")) for _ in range(4)]
    whole = [text for text in (greedy, *others) if "\n    return" in "\n" + text]
    assert len(set(whole)) == len(whole) > 2


def test_a_parked_or_stopped_stream_is_resumed_for_nothing(engine, monkeypatch):
    engine.cache.clear()
    straight = engine.writer(BRIEF, Sampling())
    whole = written(straight, Request(mode="greedy"))

    engine.cache.clear()
    monkeypatch.setattr(local_writer, "_PATIENCE", 1)
    monkeypatch.setattr(local_writer, "_PARKED_PROMISE", 100)
    writer = engine.writer(BRIEF, Sampling())
    stream = writer.start(Request(mode="deviate", may_park=True))
    while not (lines := writer.advance()):
        pass
    assert lines == [Line(stream, "", last=True, parked=True)]
    writer.stop(writer.start(Request(mode="deviate")))
    assert (written(writer, Request(mode="deviate")), writer.tokens) == (whole, straight.tokens)


def test_a_restated_task_holds_the_failing_test_and_gets_a_body(engine):
    feedback = Feedback(None, "assert double(3) == 6")
    chat, answer = conversation(BRIEF, feedback)
    assert chat[1:] == [{"role": "user", "content": "Twice x.\nassert double(3) == 6"}]
    assert answer == "```python\ndef double(x):\n"
    bare = conversation(dataclasses.replace(BRIEF, docstring=""), feedback)[0]
    assert bare[1]["content"] == "Implement `double`.\nassert double(3) == 6"
    writer = engine.writer(BRIEF, Sampling())
    assert "    return " in written(writer, Request(mode="deviate", feedback=feedback))


def test_a_child_and_a_refinement_pay_only_for_what_is_new(engine):
    engine.cache.clear()
    writer = engine.writer(BRIEF, Sampling(max_tokens=12))
    written(writer, Request(mode="greedy"))
    first = writer.tokens
    assert written(writer, Request("    y = x + x\n", "greedy")) == "    y = x + x\n    return y\n"
    assert writer.tokens - first < 20
    second = writer.tokens
    written(writer, Request(feedback=Feedback("    return x\n", "it gave 2")))
    assert writer.tokens - second < first


def test_alternatives_are_ranked_and_can_be_continued(engine):
    writer = engine.writer(BRIEF, Sampling())
    context = ""
    while "return" not in context:
        while (found := writer.alternatives([context], 3)) is None:
            pass
        probabilities = [branch.probability for branch in found[0]]
        assert probabilities == sorted(probabilities, reverse=True)
        context += found[0][0].text
    assert written(writer, Request(context, "greedy")) == written(writer, Request(mode="greedy"))


def test_a_character_split_over_tokens_stays_whole(engine):
    assert len(engine.model.tokenize("🦜")) > 1
    brief = Brief(
        "bird",
        ("assert bird() == '🦜'",),
        "",
        "def bird():\n",
        '    """Return \'🦜\'."""\n',
        "    ",
    )
    assert "🦜" in written(engine.writer(brief, Sampling()), Request(mode="greedy"))


def test_a_model_that_would_rather_end_the_function_still_writes_code(engine):
    empty = "".join(
        f'def {name}(x):\n    """{name.title()} x."""\n\n' for name in ("halve", "negate", "square")
    )
    text = written(
        engine.writer(dataclasses.replace(BRIEF, preamble=empty), Sampling()),
        Request(mode="greedy"),
    )
    assert text.startswith("    return ")


def test_a_prompt_that_cannot_fit_is_refused(engine):
    with pytest.raises(LsrError, match="shorten its docstring"):
        engine.writer(dataclasses.replace(BRIEF, docstring="word " * 5000), Sampling()).start(
            Request()
        )


def test_a_keystroke_evaluates_only_a_few_tokens(engine):
    def suggest(before):
        while not (result := engine.continuation(before, ""))[1]:
            pass
        return result[0]

    top = 'import math\n\n\ndef circle_area(radius):\n    """Return the area of a circle of this radius."""\n'
    assert suggest(top + "    ret").startswith("urn math.pi")
    before = engine.cache.evaluated
    assert suggest(top + "    return ").startswith("math.pi")
    assert engine.cache.evaluated - before < 15
