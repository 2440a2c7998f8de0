"""Names that a body uses and that do not exist."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from lsr.source.function import Function
from lsr.source.helpers import private_methods_called
from lsr.source.imports import bound_in, missing_imports, variables_in, visible_names
from lsr.source.text import parse

_OF_EACH_MODULE = {"__file__", "__class__", "__path__", "__builtins__", "__annotations__"}


@dataclass(frozen=True)
class Names:
    function: Function
    # As a run has seen them. Empty if no test has called the function.
    globals: frozenset[str] = frozenset()
    # The import line for each name that the project could supply.
    importable: Mapping[str, str] = field(default_factory=dict)

    def lacking_in(self, body: str) -> set[str]:
        return self.undefined_in(body) | self.missing_methods_in(body)

    def undefined_in(self, body: str) -> set[str]:
        """Those that no import would supply either."""
        unknown = self.unbound_in(body)
        if not unknown:
            return set()
        imports = missing_imports(self.function, body, self.importable)
        return unknown - {word for line in imports for word in line.split()}

    def missing_methods_in(self, body: str) -> set[str]:
        """Private ones that it calls, and that its file never names. A base may still have them."""
        try:
            called = private_methods_called(parse(body))
        except SyntaxError:
            return set()
        return {name for name in called if name not in self.function.module.text}

    def unbound_in(self, body: str) -> set[str]:
        visible = visible_names(self.function)
        if "*" in visible and not self.globals:  # A star import may bring any name.
            return set()
        try:
            tree = parse(body)
        except SyntaxError:
            return set()
        return variables_in(tree) - self.globals - visible - set(bound_in(tree)) - _OF_EACH_MODULE
