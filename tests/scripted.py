"""A model that writes prepared bodies, one line per call."""

import itertools
import re
import time

from lsr.core.protocols import Branch, Line
from lsr.source.lines import body_lines, reindent


class ScriptedWriter:
    def __init__(self, bodies, refined=(), indent="    ", width=2, pause=0.0):
        self.indent, self.width, self.tokens, self._pause = indent, width, 0, pause
        self._texts = [reindent(body, indent) for body in bodies]
        self._refined = [reindent(body, indent) for body in refined]
        self._uses = dict.fromkeys(self._texts + self._refined, 0)
        self._ids, self._streams = itertools.count(), {}
        self.requests, self.written = [], []

    def start(self, request):
        """Each stream gets the least used body that fits its context."""
        self.requests.append(request)
        pool = self._refined if request.feedback and self._refined else self._texts
        text = min(
            (t for t in pool if t.startswith(request.context)), key=self._uses.get, default=None
        )
        lines = []
        if text:
            self._uses[text] += 1
            ends = list(
                itertools.accumulate(map(len, body_lines(text, self.indent, ended=True)[0]))
            )
            cuts = [len(request.context), *(end for end in ends if end > len(request.context))]
            lines = [text[start:end] for start, end in itertools.pairwise(cuts)]
        self._streams[stream := next(self._ids)] = lines
        return stream

    def stop(self, stream, retire=False):
        self._streams.pop(stream, None)

    def advance(self):
        time.sleep(self._pause)
        found = [
            Line(n, lines.pop(0) if lines else "", last=not lines)
            for n, lines in self._streams.items()
        ]
        self._streams = {n: lines for n, lines in self._streams.items() if lines}
        self.written += [line.text.strip() for line in found]
        self.tokens += len(found)
        return found

    def alternatives(self, contexts, count):
        return [self._branches(context)[:count] for context in contexts]

    def _branches(self, context):
        rests = [text[len(context) :] for text in self._texts if text.startswith(context)]
        words = [re.match(r"\s*\S+|\s*", rest)[0] for rest in rests]
        return [
            Branch(word, words.count(word) / len(words), not word) for word in dict.fromkeys(words)
        ]


class ScriptedEngine:
    gives_probabilities = True

    def __init__(self, bodies, suggestion="", **options):
        self._bodies, self._suggestion, self._options = bodies, suggestion, options
        self.briefs, self.writers, self.continuations = [], [], 0

    def writer(self, brief, sampling):
        self.briefs.append(brief)
        self.writers.append(ScriptedWriter(self._bodies, indent=brief.indent, **self._options))
        return self.writers[-1]

    def continuation(self, before, after):
        self.continuations += 1
        return self._suggestion, True

    def load(self):
        pass

    forget = close = load


def use(engine, patch=setattr):
    """Put the engine wherever the product would load a model."""
    from lsr.actions.engines import Engines

    patch(Engines, "_open", lambda *_: engine)
    patch(Engines, "require_model", lambda *_: None)
    return engine
