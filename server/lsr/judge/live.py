"""From what the sandbox saw of the live objects to the names that a body may use."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence

from lsr.source.function import Function
from lsr.source.names import Names
from lsr_sandbox.messages import LiveNames


def names_for(
    function: Function, seen: Sequence[LiveNames], importable: Mapping[str, str]
) -> Names:
    members = defaultdict[str, set[str]](set)
    for owner, names in (pair for each in seen for pair in each["members"].items()):
        members[owner].update(names)
    if function.owner and (parameters := function.node.args.args):
        own = parameters[0].arg
        # Other methods may set what no test's object has yet, and a constructor sets what it likes.
        used = re.findall(rf"\b{own}\.(\w+)", function.module.text)
        is_open = re.search(r"init|^_*set|^__new__", function.name) or not members[own]
        members[own].update(["*"] if is_open else used)
    # A private name is spelled differently outside its class.
    for known in members.values():
        known.update([re.sub(r"^_\w+?(?=__)", "", name) for name in known])
    return Names(
        function,
        frozenset(name for each in seen for name in each["globals"]),
        {owner: frozenset(names) for owner, names in members.items() if "*" not in names},
        {name: frozenset(words) for each in seen for name, words in each["keywords"].items()},
        frozenset(owner for each in seen for owner in each["complete"]),
        importable,
    )
