"""Getting a machine ready: models, a GPU build, the doctor and the log."""

from collections.abc import Iterator
from pathlib import Path

from lsr.api.client import Client
from lsr.core import log
from lsr.core.paths import user_config_file
from lsr.core.settings import Settings
from lsr.model.store.files import remove as remove_model
from lsr.setup import doctor
from lsr.setup.doctor import Finding
from lsr.setup.models import ModelEntry, install_gpu_build, is_on_disk, list_models, pull_model
from lsr.setup.self_test import try_model

__all__ = [
    "Finding",
    "ModelEntry",
    "examine",
    "install_gpu_build",
    "is_on_disk",
    "list_models",
    "log",
    "pull_model",
    "remove_model",
    "try_model",
    "user_config_file",
]


def examine(client: Client, root: Path, settings: Settings) -> Iterator[Finding]:
    return doctor.examine(client._resources, root, settings)
