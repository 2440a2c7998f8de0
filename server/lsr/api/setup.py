"""Getting a machine ready: models, a GPU build and the doctor."""

from collections.abc import Callable, Iterator
from pathlib import Path

from lsr.api.client import Client
from lsr.core import paths
from lsr.core.cancel import NEVER, Cancel
from lsr.core.settings import Settings
from lsr.model.store import files
from lsr.setup import doctor, gpu, models, self_test
from lsr.setup.doctor import Finding
from lsr.setup.models import ModelEntry

__all__ = [
    "Finding",
    "ModelEntry",
    "examine",
    "install_gpu_build",
    "is_on_disk",
    "list_models",
    "pull_model",
    "remove_model",
    "try_model",
    "user_config_file",
]


def list_models(backend: str = "auto") -> list[ModelEntry]:
    """The catalogue and what is on disk, with the one that suits this machine marked."""
    return models.list_models(backend)


def is_on_disk(name: str) -> bool:
    return models.is_on_disk(name)


def pull_model(name: str, on_progress: Callable[[str, int, int], None]) -> Path:
    """`on_progress` hears what is being done, and the bytes done and in all. It may raise."""
    return models.pull_model(name, on_progress)


def remove_model(name: str) -> None:
    files.remove(name)


def try_model(settings: Settings, say: Callable[[str], object], cancel: Cancel = NEVER) -> str:
    """How the model of these settings does on this machine, in words."""
    return self_test.try_model(settings, say, cancel)


def install_gpu_build(backend: str, say: Callable[[str], object], cancel: Cancel = NEVER) -> str:
    """Gives what was done, in words."""
    return gpu.install_gpu_build(backend, say, cancel)


def examine(client: Client, root: Path, settings: Settings) -> Iterator[Finding]:
    """What the doctor finds. It uses the client's model, so that no second one is loaded."""
    return doctor.examine(client._resources, root, settings)


def user_config_file() -> Path:
    return paths.user_config_file()
