import itertools
import math
import random

import pytest

from lsr.core.protocols import Sampling
from lsr.model.trie import TokenNode
from lsr.model.turns import worth

PIECES = [b"a", b"b", b"c"]
LENGTH = 3


def new_root():
    root = TokenNode(None, -1, b"", b"")
    root.offer(1)
    return root


def deviate(root, rng, temperature=0.0):
    """The next text of a model that always gives a 0.7, b 0.2 and c 0.1; None if there is none."""
    route = root.claim_turn(PIECES, None)
    if route is None:
        return None
    node = root
    while len(node.text) < LENGTH:
        if node.options is None:
            top = list(enumerate(map(math.log, (0.7, 0.2, 0.1))))
            node.learn(top, PIECES, Sampling(temperature=temperature), rng)
        token = route.pop(0) if route else node.choose(None)
        node = node.child(token, PIECES[token])
    node.retire()
    return node.text.decode()


def every_text(root, seed=0, temperature=0.0):
    rng = random.Random(seed)
    return list(iter(lambda: deviate(root, rng, temperature), None))


def test_turns_come_in_the_order_of_their_promise():
    assert every_text(new_root())[:7] == ["aaa", "baa", "aba", "aab", "caa", "aca", "aac"]


def test_each_seed_writes_every_text_once_and_in_an_order_of_its_own():
    orders = [every_text(new_root(), seed, temperature=0.8) for seed in range(5)]
    possible = ["".join(letters) for letters in itertools.product("abc", repeat=LENGTH)]
    assert all(sorted(order) == possible and order[0] == "aaa" for order in orders)
    assert len(set(map(tuple, orders))) == 5


def test_no_turn_is_taken_below_a_retired_node():
    root = new_root()
    deviate(root, random.Random(0))
    root.children[0].retire()
    rest = every_text(root)
    assert len(rest) == 18 and not any(text.startswith("a") for text in rest)


def test_a_claim_keeps_to_the_allowed_first_tokens_and_is_made_once():
    root = new_root()
    deviate(root, random.Random(0))
    assert [root.claim_turn(PIECES, [2]) for _ in range(2)] == [[2], None]


@pytest.mark.parametrize(
    ("better", "worse"),
    [
        ((b"    return x", b" +", b" -"), (b"    y = x", b" +", b" -")),
        ((b"   ", b" returned", b" y"), (b"   ", b" if", b" y")),
        ((b"    y = x", b" -", b"+"), (b"    y = x", b" -", b"-")),
        ((b"    y = ", b" [", b' "'), (b"    y = ", b" '", b' "')),
        ((b"    y = x", b"\n       ", b"\n   "), (b"    y = x", b"\n\n   ", b"\n   ")),
    ],
)
def test_results_come_before_guards_and_matters_of_style(better, worse):
    assert worth(*better) > worth(*worse)
