"""What a benchmark needs beyond the public API: parameters, a budget in tokens, a recording."""

import math
import random
from pathlib import Path

from lsr.api.client import Client
from lsr.api.resources import Resources
from lsr.api.search import Search
from lsr.api.state import State
from lsr.api.target import Target, basis_of, function_of
from lsr.core.protocols import Notify
from lsr.core.recording import Recording
from lsr.core.verdict import Attempt, Program
from lsr.judge.recorded import digest_of, recorded_attempt
from lsr.search.base import Parameters
from lsr.search.lsr import PARTS
from lsr.source.text import parse

__all__ = ["PARTS", "MeasuringClient", "Parameters", "parse"]


class MeasuringClient(Client):
    def __init__(self, notify: Notify, record: Path | None = None) -> None:
        self.recording = Recording(record) if record else None
        self.resources = Resources(notify, self.recording)

    def cold_search(
        self, target: Target, parameters: Parameters, seed: int = 0, tokens: int = 0
    ) -> Search:
        """A search that inherits no prompt, and no spoilt sandbox, from the one before it."""
        self.resources.models.get(target.settings).forget()
        self.resources.search_suites.drop_if_spoilt()
        function, rng = function_of(target, {}), random.Random(seed)
        state = State(self.resources, target, function, "generate", parameters, rng)
        return Search(state, tokens or math.inf, previews=False)

    def close(self) -> None:
        super().close()
        if self.recording:
            self.recording.close()

    def passes(self, target: Target, program: Program) -> bool:
        def run() -> Attempt:
            return Attempt(program, self.check(target, program).verdict)

        if self.recording is None:
            return run().verdict.is_pass
        question = digest_of(basis_of(target, {}), function_of(target, {})), "check", program
        return recorded_attempt(self.recording, question, run).verdict.is_pass
