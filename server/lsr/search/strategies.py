"""Each strategy's name, and what it is made of."""

import dataclasses
import random

from lsr.core.protocols import Judge, Writer
from lsr.search import adaptive, baselines
from lsr.search.base import Parameters, Search
from lsr.search.mcts import TreeSearch
from lsr.search.published import LineExpansion, ThresholdRefinement, TokenExpansion, UctSelection

NEED_PROBABILITIES = frozenset({"beam", "pg-td", "tsr-mcts"})
_PAPER_ROLLOUTS = 100
_WITHOUT_TREE: dict[str, type[Search]] = {
    "greedy": baselines.Greedy,
    "top-p": baselines.TopP,
    "beam": baselines.Beam,
    "best-of-n": baselines.BestOfN,
    "reflexion": baselines.Reflexion,
}


def create(
    name: str, writer: Writer, judge: Judge, parameters: Parameters, rng: random.Random
) -> Search:
    if name in _WITHOUT_TREE:
        return _WITHOUT_TREE[name](writer, judge, parameters, rng)
    if name == "lsr":
        parts = adaptive.Widening(), adaptive.CheckedLines(), None
        return TreeSearch(writer, judge, parameters, rng, parts)
    expansion, refinement = {
        "lsr-paper": (LineExpansion(), ThresholdRefinement()),
        "l-mcts": (LineExpansion(), None),
        "tsr-mcts": (TokenExpansion(weigh_by_probability=False), ThresholdRefinement()),
        "pg-td": (TokenExpansion(weigh_by_probability=True), None),
    }[name]
    parameters = dataclasses.replace(parameters, rollouts=parameters.rollouts or _PAPER_ROLLOUTS)
    return TreeSearch(writer, judge, parameters, rng, (UctSelection(), expansion, refinement))


def repair(
    body: str, writer: Writer, judge: Judge, parameters: Parameters, rng: random.Random
) -> Search:
    """`lsr`, with the tree seeded by an existing body."""
    selection, expansion = adaptive.Widening(), adaptive.CheckedLines()
    search = TreeSearch(writer, judge, parameters, rng, (selection, expansion, None))
    selection.repairs.extend(expansion.seed(search, body))
    return search
