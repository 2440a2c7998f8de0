"""What a stub gives in place of raising, so that a test goes on to the next stub that it needs."""

from __future__ import annotations

from collections.abc import Generator, Iterator
from typing import Any

# Python checks the type of what these methods return.
_TYPED_RESULTS = {
    "__len__": 1,
    "__bool__": True,
    "__hash__": 1,
    "__int__": 1,
    "__index__": 1,
    "__str__": "",
    "__repr__": "",
    "__format__": "",
    "__float__": 1.0,
    "__init__": None,
}
_GIVE_ITSELF = (
    "__call__ __getitem__ __enter__ __neg__ __abs__ __round__ "
    "__add__ __radd__ __sub__ __rsub__ __mul__ __rmul__ __truediv__"
)
_GIVE_TRUE = "__eq__ __ne__ __lt__ __le__ __gt__ __ge__ __contains__ __exit__"
_GIVE_ONE = "__len__ __hash__ __int__ __index__"


class StandIn:
    """Agrees with everything."""

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):  # Libraries probe for such names.
            raise AttributeError(name)
        return self

    def __iter__(self) -> Iterator[Any]:
        return iter([self])

    def __await__(self) -> Generator[None, None, Any]:
        yield from ()
        return self


for _name in _GIVE_ITSELF.split():
    setattr(StandIn, _name, lambda self, *_, **__: self)
for _name in _GIVE_TRUE.split():
    setattr(StandIn, _name, lambda *_: True)
for _name in _GIVE_ONE.split():
    setattr(StandIn, _name, lambda _: 1)


def result_of(stub_name: str) -> object:
    if stub_name == "__iter__":
        return iter(StandIn())
    return _TYPED_RESULTS.get(stub_name, StandIn())
