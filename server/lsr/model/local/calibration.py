"""Quantizing for Python: which weights matter is learnt from the standard library's functions."""

import ast
import contextlib
import itertools
import sysconfig
from collections.abc import Iterator
from pathlib import Path

from lsr.core.protocols import PromptContext
from lsr.model import prompts
from lsr.model.local.cores import default_threads
from lsr.model.local.llama.quantizing import Importance, importance_in, quantize
from lsr.model.local.llama.vocabulary import Vocabulary
from lsr.model.local.tokenizer import Tokenizer
from lsr.model.store.catalogue import Recipe
from lsr.source.text import parse

_MODULES = "statistics calendar textwrap heapq shlex base64 difflib posixpath".split()
_LENGTHS = range(200, 700)
_EXAMPLES = 12


def quantize_by(recipe: Recipe, source: Path, target: Path) -> None:
    importance: Importance = {}
    if recipe.is_calibrated:
        quantize(source, target, "Q8_0", {}, {})  # Reads much faster, and shows the same.
        importance = measured(target)
    quantize(source, target, recipe.kind, dict(recipe.types), importance)


def measured(model: Path, count: int = _EXAMPLES) -> Importance:
    with contextlib.closing(Vocabulary(model)) as vocabulary:
        tokenizer, texts = Tokenizer(vocabulary), []
        for context, body in examples(count):
            chat, answer = prompts.conversation(context, None)
            texts.append(tokenizer.chat(chat, f"{answer}{body}\n```"))
    return importance_in(model, texts, default_threads())


def examples(count: int) -> list[tuple[PromptContext, str]]:
    """Each as a task and its body."""
    turns = itertools.zip_longest(*map(_examples_in, _MODULES))
    return [each for turn in turns for each in turn if each][:count]


def _examples_in(module: str) -> Iterator[tuple[PromptContext, str]]:
    text = Path(sysconfig.get_path("stdlib"), f"{module}.py").read_text(encoding="utf-8")
    for node in parse(text).body:
        if isinstance(node, ast.FunctionDef) and (docstring := ast.get_docstring(node)):
            node.body, node.decorator_list = node.body[1:], []
            signature, _, body = ast.unparse(node).partition("\n")
            if len(docstring + body) in _LENGTHS and len(body) > len(docstring):
                quoted = f'    """{docstring}"""\n'
                yield PromptContext(node.name, (), "", f"{signature}\n", quoted, "    "), body
