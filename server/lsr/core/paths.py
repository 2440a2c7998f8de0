"""Where LSR keeps its own files, all of which LSR_HOME moves, and paths as users write them."""

import os
from pathlib import Path

import platformdirs


def data_folder() -> Path:
    return Path(os.environ.get("LSR_HOME") or platformdirs.user_data_dir("lsr", appauthor=False))


def reviews_folder() -> Path:
    """For answers and results that the user has yet to save."""
    return data_folder() / "reviews"


def user_config_file() -> Path:
    folder = os.environ.get("LSR_HOME") or platformdirs.user_config_dir("lsr", appauthor=False)
    return Path(folder) / "config.toml"


def expanded(path: str) -> Path:
    """With ~ as the home folder. An unknown ~name stays as it is, where pathlib would raise."""
    return Path(os.path.expanduser(path))
