"""Fixing with `lsr`: the tree starts as the present body, and any of its lines may be wrong."""

from lsr.core.protocols import Prompt
from lsr.search.lsr import LineSearch
from lsr.search.steps import Steps
from lsr.search.untried import Continuation
from lsr.search.writer import Rollout


class Repair(LineSearch):
    def set_up(self) -> None:
        super().set_up()
        path = self.path_of(self.present)
        lines = [node.line for node in path[1:]]
        # For each node that an old line follows, the old lines after that one.
        self._rest = {node: "".join(lines[at + 1 :]) for at, node in enumerate(path[:-1] or path)}

    def open_root(self) -> Steps[None]:
        yield from self._try(self.present)
        for node in self._rest:
            if node.parent:
                yield from self.prune_if_hopeless(node)
            node.keep_open(Continuation(Prompt(self.context, None, node.prefix), None, 1))

    def check_line(self, rollout: Rollout) -> Steps[None]:
        node = rollout.node
        if node in self._rest and not rollout.feedback:
            self.writer.stop(rollout)  # It wrote the old line, after which others start.
            return
        yield from super().check_line(rollout)
        if node.parent and (rest := self._rest.get(node.parent)) and not node.pruned:
            yield from self._try(rollout.text + rest)  # Perhaps only this line was wrong.

    def _try(self, text: str) -> Steps[None]:
        candidate = yield from self.evaluate(text)
        self.path_of(text)[-1].backpropagate(candidate)
        self.rollouts += 1
