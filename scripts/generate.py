"""Write the files that repeat the Python types. With --check, only fail if one is out of date."""

import json
import re
import sys
import types
import typing
from pathlib import Path
from typing import Any

from lsr.core.settings import ABOUT, DEFAULTS
from lsr.lsp import messages

ROOT = Path(__file__).resolve().parent.parent
_JSON_TYPES = {str: "string", bool: "boolean", int: "integer", float: "number"}
_TYPESCRIPT_TYPES = {**_JSON_TYPES, int: "number", types.NoneType: "null"}
_LINKS = {"model": " [Choose a model](command:lsr.chooseModel)"}
_EVERYDAY = ["lsr", "best-of-n", "greedy"]
_LONGEST_LINE = 100


def manifest(text: str) -> str:
    package = json.loads(text)
    configuration = package["contributes"]["configuration"]
    properties = {
        f"lsr.{_camel_case(name)}": _property(name)
        for name, about in ABOUT.items()
        if about.scope != "user"
    }
    # The extension reads this one itself, to start the server.
    properties["lsr.serverPython"] = configuration["properties"]["lsr.serverPython"]
    configuration["properties"] = properties
    return json.dumps(package, indent=2, ensure_ascii=False) + "\n"


def _camel_case(name: str) -> str:
    first, *others = name.split("_")
    return first + "".join(word.capitalize() for word in others)


def _property(name: str) -> dict[str, Any]:
    about = ABOUT[name]
    default = DEFAULTS[name]
    found: dict[str, Any] = {
        "type": _JSON_TYPES[type(default)],
        "default": int(default) if isinstance(default, float) else default,
        # In a remote window, VS Code ignores a machine's setting in the user's own file.
        "scope": "resource",
        "markdownDescription": about.help + _LINKS.get(name, ""),
    }
    if about.scope == "editor":
        found["ignoreSync"] = True
    if name == "strategy":  # The research strategies stay valid, but are not on offer.
        found["pattern"] = f"^({'|'.join(about.choices)})$"
        found["examples"] = _EVERYDAY
        found["markdownDescription"] += f" Usually one of `{'`, `'.join(_EVERYDAY)}`."
    elif about.choices:
        found["enum"] = about.choices
    if type(default) is int:
        least, most = about.range
        found["minimum"] = least
        found["maximum"] = most
    return found


def settings_page(text: str) -> str:
    """Its first table has what a workspace may set, and its second the rest."""
    tables = iter([_table("workspace"), _table("editor", "user")])
    return re.sub(r"^\| setting \|.*\n(\|.*\n)+", lambda _: next(tables), text, flags=re.MULTILINE)


def _table(*scopes: str) -> str:
    table = "| setting | default | meaning |\n| --- | --- | --- |\n"
    for name, about in ABOUT.items():
        if about.scope in scopes:
            table += f"| `{name}` | {_shown_default(name)} | {_meaning(name)} |\n"
    return table


def _shown_default(name: str) -> str:
    default = DEFAULTS[name]
    if default in ("", ()):
        return "none"
    return f"`{default:g}`" if isinstance(default, float) else f"`{str(default).lower()}`"


def _meaning(name: str) -> str:
    about = ABOUT[name]
    meaning = about.help
    if about.choices:
        meaning += f" One of {', '.join(f'`{each}`' for each in about.choices)}."
    if type(DEFAULTS[name]) is int:
        least, most = about.range
        meaning += f" From {least} to {most}."
    return meaning


def protocol(_text: str) -> str:
    head = (
        "// Written by scripts/generate.py from the server's types.\n"
        "// See docs/contributing/protocol.md.\n"
        'import type { TextEdit } from "vscode-languageclient/node";\n'
    )
    kinds = [each for each in vars(messages).values() if typing.is_typeddict(each)]
    return head + "".join(map(_interface, kinds))


def _interface(kind: Any) -> str:
    text = f"\nexport interface {kind.__name__} {{\n"
    for name, hint in typing.get_type_hints(kind).items():
        label = f"  {name}?:" if name in kind.__optional_keys__ else f"  {name}:"
        choices = _typescript(hint)
        line = f"{label} {' | '.join(choices)};"
        if len(line) > _LONGEST_LINE:  # As Prettier would break it.
            line = f"{label}\n    {' | '.join(choices)};"
        if len(line.splitlines()[-1]) > _LONGEST_LINE:
            line = label + "".join(f"\n    | {choice}" for choice in choices) + ";"
        text += line + "\n"
    return text + "}\n"


def _typescript(hint: Any) -> list[str]:
    """The members of a union, or the one type."""
    origin = typing.get_origin(hint)
    arguments = typing.get_args(hint)
    if origin is typing.Literal:
        return [json.dumps(each) for each in arguments]
    if origin is list:
        (item,) = _typescript(arguments[0])
        return [f"{item}[]"]
    if origin is types.UnionType:
        return [choice for each in arguments for choice in _typescript(each)]
    return [_TYPESCRIPT_TYPES.get(hint) or hint.__name__]


def main() -> None:
    writers = {
        "package.json": manifest,
        "docs/settings.md": settings_page,
        "extension/protocol.ts": protocol,
    }
    for name, rewrite in writers.items():
        old = (ROOT / name).read_text(encoding="utf-8")
        new = rewrite(old)
        if new == old:
            continue
        if "--check" in sys.argv:
            sys.exit(f"{name} is out of date; run `make generate`.")
        (ROOT / name).write_text(new, encoding="utf-8", newline="\n")


if __name__ == "__main__":
    main()
