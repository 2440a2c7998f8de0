"""The writer on a local model: streams that walk the token trie, decoded in one batch."""

import itertools
import random
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from lsr.core.errors import LsrError
from lsr.core.protocols import Branch, Brief, Decoding, Feedback, Line, Request, Sampling
from lsr.core.recording import Recording
from lsr.model.kv_cache import KvCache, Tokens
from lsr.model.llama import CONTEXT_TOKENS, Logits
from lsr.model.prompts import conversation
from lsr.model.tokenizer import Tokenizer
from lsr.model.trie import TokenNode, top_tokens
from lsr.source.lines import body_lines, ends_in_string

_ROOM_TO_WRITE = 1024
# A stream is parked after this many tokens of its own, or as many as the greedy one took.
_PATIENCE = 64
_PARKED_PROMISE = 0.25


@dataclass
class _Cursor:
    node: TokenNode
    tokens: Tokens


@dataclass
class _Stream:
    at: _Cursor
    request: Request
    mode: Decoding
    reported: int  # How much of the body's text the search already has.
    route: list[int] = field(default_factory=list)  # The tokens still to go to its turn.
    turned_at: int = 0
    line_end: TokenNode | None = None
    written: int = 0
    ended: bool = False


class LocalWriter:
    def __init__(
        self, cache: KvCache, tokenizer: Tokenizer, brief: Brief, sampling: Sampling, width: int
    ) -> None:
        self._cache, self._tokenizer, self._brief, self._sampling = (
            cache,
            tokenizer,
            brief,
            sampling,
        )
        self._ends = tokenizer.vocabulary.ends
        self._pieces = list(tokenizer.vocabulary.pieces)
        for token in self._ends:
            self._pieces[token] = b""
        self.indent, self._batch, self.tokens = brief.indent, width, 0
        self._rng = random.Random(sampling.seed)
        self._ids = itertools.count()
        self._patience = _PATIENCE
        self.recorded: tuple[Recording, str] | None = None
        self._seen: dict[int, Any] = {}
        self._streams: dict[int, _Stream] = {}
        # Where each context was left, so that it goes on from the model's own tokens.
        self._cursors: dict[tuple[Feedback | None, str], _Cursor] = {}

    @property
    def width(self) -> int:
        """Samples that have written the same so far share one place in the batch."""
        places = [id(each.at.node) for each in self._streams.values() if each.mode == "sample"]
        return self._batch + min(len(places) - len(set(places)), self._batch // 2)

    def start(self, request: Request) -> int:
        stream = next(self._ids)
        at = self._cursor(request.context, request.feedback)
        self._streams[stream] = _Stream(at, request, request.mode, len(request.context))
        if request.mode == "greedy":
            at.node.offer(0)
        return stream

    def stop(self, stream: int, retire: bool = False) -> None:
        stopped = self._streams.pop(stream, None)
        if retire and stopped and stopped.line_end:
            self._retire_line(stopped.line_end)
        elif stopped and stopped.mode == "greedy":
            self._end_of_path(stopped).offer(1)

    def advance(self) -> list[Line]:
        lines = self._walk_all()
        if self._streams and not lines:
            self._evaluate([stream.at for stream in self._streams.values()])
            lines = self._walk_all()
        return lines

    def alternatives(self, contexts: Sequence[str], count: int) -> list[list[Branch]] | None:
        cursors = [self._past_owed_text(self._cursor(context, None)) for context in contexts]
        if any(cursor.node.options is None for cursor in cursors):
            self._evaluate(cursors)
            return None
        return [
            self._branches(cursor, context, count)
            for cursor, context in zip(cursors, contexts, strict=True)
        ]

    def _cursor(self, context: str, feedback: Feedback | None) -> _Cursor:
        if (feedback, context) not in self._cursors:
            chat, answer = conversation(self._brief, feedback)
            lead = context or self.indent
            if context:
                tokens = self._tokenizer.chat(chat, answer + context)
                tokens, owed = self._tokenizer.back_up(tokens, len(context) - len(context.rstrip()))
            else:
                # Indent as if a statement followed. Left to choose, a model that would rather end
                # the function spells the indentation in a way that it has never seen, and babbles.
                tokens = self._tokenizer.chat(chat, f"{answer}{lead}x")
                tokens, owed = self._tokenizer.back_up(tokens, len(" x"))
                owed = owed.removesuffix(b"x")
            if len(tokens) > CONTEXT_TOKENS - _ROOM_TO_WRITE and feedback:
                return self._cursor(context, None)
            if len(tokens) > CONTEXT_TOKENS - _ROOM_TO_WRITE:
                raise LsrError(
                    f"The prompt for {self._brief.name} takes {len(tokens)} tokens, and at most "
                    f"{CONTEXT_TOKENS - _ROOM_TO_WRITE} fit; shorten its docstring."
                )
            root = TokenNode(None, -1, lead.encode(), owed)
            root.offer(1)
            self._cursors[feedback, context] = _Cursor(root, tokens)
        return self._cursors[feedback, context]

    def _evaluate(self, cursors: list[_Cursor]) -> None:
        unknown = list({id(c.node): c for c in cursors if c.node.options is None}.values())
        if self.recorded:
            return self._replay(unknown, *self.recorded)
        before = self._cache.evaluated
        for number, logits in self._cache.step([cursor.tokens for cursor in unknown]).items():
            self._learn(unknown[number].node, logits)
        self.tokens += self._cache.evaluated - before

    def _replay(self, cursors: list[_Cursor], recording: Recording, model: str) -> None:
        """Counts the tokens that a model with an empty cache would evaluate."""
        questions = [(model, cursor.tokens, cursor.node.owed) for cursor in cursors]
        while missing := [n for n, each in enumerate(questions) if recording.get(each) is None]:
            for at, logits in self._cache.step([cursors[n].tokens for n in missing]).items():
                top = self._top(cursors[missing[at]].node, logits)
                rows = [(t, self._pieces[t].decode("latin-1"), round(x, 4)) for t, x in top]
                recording.put(questions[missing[at]], rows)
        for cursor, question in zip(cursors, questions, strict=True):
            self._take(cursor.node, [(token, x) for token, _, x in recording.get(question)])
            seen = self._seen
            for token in cursor.tokens:
                self.tokens += token not in seen
                seen = seen.setdefault(token, {})

    def _top(self, node: TokenNode, logits: Logits) -> list[tuple[int, float]]:
        return top_tokens(logits, self._tokenizer.fitting(node.owed) if node.owed else None)

    def _learn(self, node: TokenNode, logits: Logits) -> None:
        self._take(node, self._top(node, logits))

    def _take(self, node: TokenNode, top: list[tuple[int, float]]) -> None:
        useful = [(token, logit) for token, logit in top if not self._is_filler(node, token)]
        node.learn(useful or top, self._pieces, self._sampling, self._rng)

    def _is_filler(self, node: TokenNode, token: int) -> bool:
        """Comments, second docstrings and placeholders cost tokens and pass no test."""
        piece = self._pieces[token][len(node.owed) :].strip()
        if not node.text.strip():
            return token in self._ends or piece.startswith(
                (b"#", b'"', b"'", b"pass", b"...", b"`")
            )
        return piece.startswith(b"#") and not ends_in_string(node.text.decode(errors="ignore"))

    def _walk_all(self) -> list[Line]:
        lines = [line for number in list(self._streams) if (line := self._walk(number))]
        for line in lines:
            if line.last:
                del self._streams[line.stream]
        return lines

    def _walk(self, number: int) -> Line | None:
        """Follow the trie to the stream's next line, or to where the model has to be asked."""
        stream = self._streams[number]
        while True:
            text = stream.at.node.text.decode(errors="ignore")
            if line := self._next_line(number, text):
                return line
            node, among = stream.at.node, self._resuming(stream, text)
            if stream.mode == "deviate":
                self._plan(stream, among)
            if node.options is None:
                if stream.request.may_park and stream.written - stream.turned_at > self._patience:
                    node.offer(_PARKED_PROMISE)
                    return Line(number, "", last=True, parked=True)
                return None
            rng = self._rng if stream.mode == "sample" else None
            token = stream.route.pop(0) if stream.route else node.choose(rng, among)
            stream.ended = token in self._ends
            stream.at = self._after(stream.at, token)
            stream.written += 1

    def _plan(self, stream: _Stream, among: list[int] | None) -> None:
        route = stream.at.node.claim_turn(self._pieces, among)
        if route is not None:
            stream.mode, stream.route, stream.turned_at = "greedy", route, len(route)
        elif stream.at.node.options is not None:
            stream.mode = "sample"

    def _end_of_path(self, stream: _Stream) -> TokenNode:
        node = stream.at.node
        for token in stream.route:
            node = node.children[token]
        return node

    def _resuming(self, stream: _Stream, text: str) -> list[int] | None:
        """A context ends inside its last token: only tokens that complete it may follow."""
        rest = stream.request.context[len(text) :].encode()
        if not rest or not stream.at.node.options:
            return None
        pieces = ((token, self._pieces[token]) for token in stream.at.node.options)
        return [token for token, piece in pieces if piece.startswith(rest)]

    def _after(self, cursor: _Cursor, token: int) -> _Cursor:
        return _Cursor(cursor.node.child(token, self._pieces[token]), (*cursor.tokens, token))

    def _next_line(self, number: int, text: str) -> Line | None:
        stream = self._streams[number]
        if len(text) < len(stream.request.context):
            return None
        lines, over = body_lines(text, self.indent, ended=stream.ended)
        over = over or stream.written >= self._sampling.max_tokens
        ends = [end for end in itertools.accumulate(map(len, lines)) if end > stream.reported]
        if not ends and not over:
            return None
        last = over and len(ends) <= 1
        whole = "".join(lines)[: ends[0] if ends else 0]
        line = Line(number, whole[stream.reported :], last)
        stream.reported = max(stream.reported, len(whole))
        node = stream.line_end = stream.at.node
        if stream.request.mode == "greedy":
            self._patience = max(self._patience, stream.written)
        if last and line.text and not stream.ended and stream.written < self._sampling.max_tokens:
            self._retire_line(node)
        elif last:
            node.retire()
        elif node.parent and len(node.parent.text) < len(whole.encode()) and not node.parent.owed:
            before = _Cursor(node.parent, stream.at.tokens[:-1])
            self._cursors.setdefault((stream.request.feedback, whole), before)
        return line

    def _retire_line(self, end: TokenNode) -> None:
        """Retire every way of ending this line: they differ only in the next one's indentation."""
        end.retire()
        parent, piece = end.parent, self._pieces[end.token]
        if parent and parent.options and not parent.owed and b"\n" in piece:
            closing = piece[: piece.index(b"\n") + 1]
            for token in parent.weights:
                if self._pieces[token].startswith(closing):
                    parent.child(token, self._pieces[token]).retire()

    def _past_owed_text(self, cursor: _Cursor) -> _Cursor:
        while cursor.node.options:
            following = self._after(cursor, next(iter(cursor.node.options)))
            if not cursor.node.owed or following.node.text != cursor.node.text:
                break
            cursor = following
        return cursor

    def _branches(self, cursor: _Cursor, context: str, count: int) -> list[Branch]:
        branches = []
        for token, probability in (cursor.node.options or {}).items():
            following = self._after(cursor, token)
            try:
                text = following.node.text.decode()
            except UnicodeDecodeError:
                continue
            last = token in self._ends or body_lines(text, self.indent)[1]
            if last or len(text) > len(context):
                if not last:
                    self._cursors[None, text] = following
                branches.append(Branch(text[len(context) :], probability, last))
            if len(branches) == count:
                break
        return branches
