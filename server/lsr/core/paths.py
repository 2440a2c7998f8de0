"""Where LSR keeps its own files. LSR_HOME moves them all."""

import os
from pathlib import Path

import platformdirs


def data_folder() -> Path:
    return Path(os.environ.get("LSR_HOME") or platformdirs.user_data_dir("lsr", appauthor=False))


def user_config_file() -> Path:
    folder = os.environ.get("LSR_HOME") or platformdirs.user_config_dir("lsr", appauthor=False)
    return Path(folder) / "config.toml"
