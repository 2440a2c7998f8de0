"""Answers kept on disk, so that a benchmark asks the model or the tests each question once."""

import hashlib
import json
import sqlite3
from collections import Counter
from pathlib import Path
from typing import Any, Literal

from lsr.core.errors import LsrError

_FORMAT = 0x4C535201  # "LSR" and the format's version, as SQLite's application id.


class Recording:
    """Several processes may share one file. Of two answers to a question, the first stays."""

    def __init__(self, path: Path) -> None:
        self.asked: Counter[str] = Counter()
        self.missed: Counter[str] = Counter()
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            self._db = sqlite3.connect(path, timeout=60, isolation_level=None)
            if not self._value("SELECT count(*) FROM sqlite_master"):
                self._db.execute(f"PRAGMA application_id = {_FORMAT}")
            if self._value("PRAGMA application_id") != _FORMAT:
                raise sqlite3.DatabaseError("it is another program's database")
            self._db.executescript(
                "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;"
                "CREATE TABLE IF NOT EXISTS answers (question BLOB PRIMARY KEY, answer TEXT)"
            )
        except (OSError, sqlite3.Error) as error:
            raise LsrError(f"Cannot record in {path} ({error})", "choose another file") from None

    def get(self, question: object) -> Any:
        text = self._value("SELECT answer FROM answers WHERE question = ?", _key(question))
        return None if text is None else json.loads(text)

    def put(self, question: object, answer: object) -> None:
        text = json.dumps(answer, separators=(",", ":"))
        self._db.execute("INSERT OR IGNORE INTO answers VALUES (?, ?)", (_key(question), text))

    def count(self, kind: Literal["tokens", "verdicts"], asked: int, missed: int) -> None:
        self.asked[kind] += asked
        self.missed[kind] += missed

    def close(self) -> None:
        self._db.close()

    def _value(self, query: str, *parameters: object) -> Any:
        row = self._db.execute(query, parameters).fetchone()
        return row[0] if row else None


def _key(question: object) -> bytes:
    return hashlib.blake2b(repr(question).encode(), digest_size=16).digest()
