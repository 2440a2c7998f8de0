"""Fixing with `lsr`: the tree starts as the present body, and any of its lines may be wrong."""

import functools

from lsr.core.protocols import Prompt
from lsr.search.lsr import LineSearch
from lsr.search.steps import Steps, result_of
from lsr.search.tree import Node
from lsr.search.untried import Continuation
from lsr.search.writer import Rollout
from lsr.source.lines import reindent


class Repair(LineSearch):
    @functools.cached_property
    def _rest(self) -> dict[Node, str]:
        """For each node that an old line follows, the old lines after that one."""
        path = self.path_of(self.present)
        lines = [node.line for node in path[1:]]
        return {node: "".join(lines[number + 1 :]) for number, node in enumerate(path[:-1])}

    def open_root(self) -> Steps[None]:
        yield from self._try(self.present)
        for node in self._rest:
            if node.parent and self.uses("prune"):
                check = functools.partial(self.prune_reason, reindent(node.prefix))
                node.pruned = yield from result_of(check)
            node.keep_open(Continuation(Prompt(self.context, None, node.prefix), None, 1))

    def prune_if_hopeless(self, rollout: Rollout) -> Steps[None]:
        node = rollout.node
        if node in self._rest and not rollout.feedback:
            self.writer.stop(rollout)  # It wrote the old line, after which others start.
            return
        yield from super().prune_if_hopeless(rollout)
        if node.parent and (rest := self._rest.get(node.parent)) and not node.pruned:
            yield from self._try(rollout.text + rest)  # Perhaps only this line was wrong.

    def _try(self, text: str) -> Steps[None]:
        candidate = yield from self.evaluate(text)
        self.path_of(text)[-1].backpropagate(candidate)
        self.rollouts += 1
