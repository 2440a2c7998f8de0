"""The ways to run a model, in the order in which they are tried."""

from dataclasses import dataclass
from pathlib import Path

from lsr.core.errors import LsrError
from lsr.model.local.child import gpus_seen_by
from lsr.model.store import gpu_builds


@dataclass(frozen=True)
class Route:
    # The folder of a build from `lsr gpu`, or None for LSR's own.
    libraries: Path | None = None
    installed_at: int = 0  # So that a new build gets its chance after the old one has failed.
    uses_gpu: bool = True

    def may_blame_gpu(self) -> bool:
        """Whether a failure on this route may be the GPU's fault, and not the model's."""
        if not self.uses_gpu:
            return False
        if self.libraries:
            return True
        try:
            return bool(gpus_seen_by(None))
        except LsrError:  # The driver crashes when it is asked.
            return True


ON_CPU = Route(uses_gpu=False)


def routes_for(backend: str) -> list[Route]:
    """A build from `lsr gpu`, LSR's own with Vulkan or Metal, and the CPU."""
    if backend == "cpu":
        return [ON_CPU]
    routes = [Route(), ON_CPU]
    if libraries := gpu_builds.installed(backend):
        routes.insert(0, Route(libraries, libraries.stat().st_ctime_ns))
    return routes
