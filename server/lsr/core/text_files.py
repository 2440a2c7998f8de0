"""Reading a file of settings or variables, which must be UTF-8."""

from pathlib import Path

from lsr.core.errors import LsrError


def read_text(path: Path) -> str:
    """An OSError is left to the caller, who knows whether the file has to be there."""
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeError:
        raise LsrError(f"{path} is not UTF-8 text", "save it as UTF-8") from None
