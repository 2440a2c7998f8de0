"""The cache of a recurrent or hybrid model, which can go on only from a sequence's very end.

One sequence rests just before the last token of each prompt. What branches later is replayed
from there.
"""

from lsr.model.local.kv_cache import KvCache, Tokens


class StateCache(KvCache):
    def keep(self, prompt: Tokens) -> None:
        super().keep(prompt[:-1])

    def _will_serve(self, growing: Tokens, tokens: Tokens, start: int) -> bool:
        return start < len(growing) < len(tokens) and tokens[: len(growing)] == growing

    def _slice_end(self, tokens: Tokens, start: int, room: int) -> int:
        rests = [
            len(prompt)
            for prompt in self._prompts
            if len(prompt) > start and tokens[: len(prompt)] == prompt
        ]
        return min(len(tokens), start + room, *rests)

    def _may_extend(self, held: Tokens) -> bool:
        return held not in self._prompts

    def _longest_match(self, tokens: Tokens) -> tuple[int | None, int]:
        lengths = {
            sequence: len(held)
            for sequence, held in self._held.items()
            if tokens[: len(held)] == held
        }
        if not lengths:
            return None, 0
        best = max(lengths, key=lengths.__getitem__)
        if self._held[best] in self._prompts:  # In use, so newer prompts must not push it out.
            super().keep(self._held[best])
        return best, lengths[best]

    def _newest_holder(self, prompt: Tokens) -> int | None:
        return next((each for each, held in self._held.items() if held == prompt), None)
