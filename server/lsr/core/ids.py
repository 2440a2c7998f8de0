"""The names of tests and functions, in pytest's form: `PATH::Class::name[parameters]`."""

from collections.abc import Iterable


class TestId(str):
    """A test, or a class, a file or a folder of tests. The path counts from the root."""

    __test__ = False  # Not a test class, whatever pytest makes of the name.

    @property
    def file(self) -> str:
        return self.partition("::")[0]

    @property
    def name(self) -> str:
        """What follows the file, such as `TestCart::test_total[3]`. Empty for a whole file."""
        return self.partition("::")[2]

    @property
    def qualname(self) -> str:
        """The name as Python spells it, such as `TestCart.test_total`."""
        return self.name.partition("[")[0].replace("::", ".")

    def in_file(self, file: str) -> "TestId":
        """The same test, with its file spelt in another way."""
        return TestId(file + self.removeprefix(self.file))


class FunctionLabel(str):
    """A function of the workspace, as its path from the root, `::` and its distinct name."""

    @property
    def file(self) -> str:
        return self.partition("::")[0]

    @property
    def name(self) -> str:
        return self.rpartition("::")[2]


def is_within(test: str, groups: Iterable[str]) -> bool:
    """Whether it is one of these tests, or belongs to one of these classes, files or folders."""
    return any(
        group in (".", test) or test.startswith((f"{group}::", f"{group}/", f"{group}["))
        for group in groups
    )


def overlap(first: str, second: str) -> bool:
    return is_within(first, [second]) or is_within(second, [first])
