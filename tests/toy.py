"""A toy model: it knows a few bodies, and gives next tokens as a real one would."""

import math
import re
import time
from collections import Counter
from pathlib import Path

from lsr.core.errors import ModelCrashError
from lsr.core.protocols import Prefix, Reading, Token
from lsr.source.lines import reindent

# As in SmolLM2, a newline is joined to the next indentation, all but its last space.
SMOLLM2 = re.compile(r"\n+ *(?= )|\n+| ?\w+| ?[^\w\s]+|\s")
# As in Qwen and Llama 3, it is joined to the signs before it, and indentation is its own token.
QWEN = re.compile(r" ?\w+| ?[^\w\s]+\n*|\n+| +(?= )|\s")


class ToyModel:
    """Each body is less likely than the one before, unless `bodies` maps them to weights.

    `refined` is what it writes after feedback. If `endless`, it also knows `return -N` for any N.
    `answers` has other bodies for some functions, by their names.
    """

    gives_probabilities = True
    can_draw = False
    only_chats = False
    spare_cores = 0
    spare_rows = 1
    pieces = SMOLLM2
    context = 4096

    def __init__(
        self, bodies, refined=(), *, suggestion="", width=2, pause=0.0, endless=False, answers=None
    ):
        self._bodies = _weighed(bodies)
        self._refined = _weighed(refined)
        self._answers = {name: _weighed(each) for name, each in (answers or {}).items()}
        self._suggestion = suggestion
        self._pause = pause
        self._endless = endless
        self._width = width
        self.evaluated = 0
        self.prompts = []
        self.asked = []
        self.crashes = 0
        self.is_loaded = False

    def width(self, finished):
        return self._width if finished else self.spare_rows

    def encode(self, prompt, cancel=None):
        self.prompts.append(prompt)
        text = prompt.written or prompt.context.indent
        head = f"{prompt.context.indent}|{bool(prompt.feedback)}|{hash(prompt.context)}"
        head += f"|{hash(prompt.feedback)}|{prompt.context.name}"
        return Prefix((head.encode(), text[:-1].encode()), text[-1:].encode())

    def encode_cursor(self, before, after):
        return Prefix((b"cursor", b""))

    def next_tokens(self, prefixes, cancel=None):
        if prefixes and self.crashes:
            self.crashes -= 1
            raise ModelCrashError("The model's process died (signal 9)", "try again")
        if prefixes:
            time.sleep(self._pause)
        self.evaluated += len(prefixes)
        self.asked += [(p.tokens[0], b"".join(p.tokens[1:]), p.forced) for p in prefixes]
        return [self._likeliest(prefix) for prefix in prefixes]

    def read(self, prompt, cancel=None):
        head = self.encode(prompt).tokens[0]
        readings = []
        at = 0
        for piece in (each.encode() for each in self.pieces.findall(prompt.written)):
            top = self._likeliest(Prefix((head, prompt.written.encode()[:at])))
            others = tuple((t.piece, odds) for t, odds in top if t.piece and t.piece != piece)
            readings.append(Reading(piece, dict(top).get(Token(piece, piece), -8), others))
            at += len(piece)
        self.evaluated += len(readings)
        return readings

    def _likeliest(self, prefix):
        written = b"".join(prefix.tokens[1:]).decode()
        odds = Counter()
        for text, weight in self._texts(prefix.tokens[0].decode(), written):
            if text.startswith(written + prefix.forced.decode()) and text != written:
                odds[self.pieces.match(text, len(written))[0].encode()] += weight
        best = odds.most_common() or [(prefix.forced, 1)]
        return [(Token(piece, piece), math.log(weight)) for piece, weight in best]

    def _texts(self, head, written):
        if head == "cursor":
            return [(self._suggestion + "\n", 1)]
        indent, is_refining = head.split("|")[:2]
        bodies = self._refined if is_refining == "True" and self._refined else self._bodies
        bodies = self._answers.get(head.rpartition("|")[2], bodies)
        texts = [(reindent(body, indent) + "```", weight) for body, weight in bodies.items()]
        if self._endless:
            terms = re.match(rf"{indent}return( - \d)*", written)
            start = terms[0] if terms else f"{indent}return"
            texts += [(f"{start} - {digit}\n```", 1e-4 / digit) for digit in range(1, 10)]
            texts += [(f"{start}\n```", 1e-3)] if terms and terms[1] else []
        return texts

    def stop_writing(self):
        pass

    def forget(self):
        pass

    def close(self):
        self.is_loaded = False


def _weighed(bodies):
    return bodies if isinstance(bodies, dict) else {b: 0.4**n for n, b in enumerate(bodies)}


def use(model, patch=setattr):
    """Put the model wherever the product would load one. It may be a function of the settings."""
    from lsr.model.holder import ModelHolder
    from lsr.model.store import files

    def load(_holder, settings, _cancel):
        chosen = model(settings) if callable(model) else model
        chosen.is_loaded = True
        return chosen

    patch(ModelHolder, "_open", load)
    patch(files, "locate", lambda name: Path(name if Path(name).is_file() else __file__))
    return model
