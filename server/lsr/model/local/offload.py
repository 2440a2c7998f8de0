"""How much of a model goes to the GPU, and what else suits the device."""

from dataclasses import dataclass
from pathlib import Path

from lsr.core.settings import Settings
from lsr.model.local import cores
from lsr.model.local.footprint import cache_bytes
from lsr.model.store.gguf_file import header_numbers, parts_of

CPU_WIDTH = 16
GPU_WIDTH = 32
CONTEXT_TOKENS = 4096
# On a GPU that has the memory for it beside all layers.
_LARGE_CONTEXT = 16384
_USUAL_PROMPT = 2500
_WORKING_MEMORY = 600 << 20  # Compute buffers and the driver's own needs.


@dataclass(frozen=True)
class Gpu:
    name: str
    free_bytes: int
    is_integrated: bool = False


@dataclass(frozen=True)
class Offload:
    """How a model is run on this machine."""

    # Those on the GPU.
    layers: int
    total_layers: int
    # The most of each; the engine uses fewer on a slow or busy machine.
    width: int
    threads: int = 1
    spare_cores: int = 0
    # The tokens that all sequences have together.
    context: int = CONTEXT_TOKENS


def used_of(gpus: list[Gpu]) -> list[Gpu]:
    """llama.cpp ignores an integrated GPU beside a dedicated one."""
    return [gpu for gpu in gpus if not gpu.is_integrated] or gpus


def needs_a_large_context(settings: Settings) -> bool:
    return settings.prompt_tokens > _USUAL_PROMPT


def plan(model: Path, free_gpu_bytes: int, settings: Settings) -> Offload:
    numbers = header_numbers(model)
    total_layers = numbers.get("block_count", 1) + 1  # The output layer counts too.
    weights = sum(part.stat().st_size for part in parts_of(model))
    room = max(0, free_gpu_bytes - _WORKING_MEMORY)
    if not free_gpu_bytes:
        layers = 0
    elif settings.gpu_layers >= 0:
        layers = min(total_layers, settings.gpu_layers)
    else:
        least_context = _LARGE_CONTEXT if needs_a_large_context(settings) else CONTEXT_TOKENS
        per_layer = (weights + cache_bytes(numbers, least_context)) // total_layers + 1
        layers = min(total_layers, room // per_layer)
    # More threads than CPUs would spin while they wait for one another.
    threads = min(settings.threads, len(cores.allowed_cpus())) or cores.default_threads()
    is_all_on_gpu = layers == total_layers
    width = GPU_WIDTH if is_all_on_gpu else CPU_WIDTH
    busy_cores = 1 if is_all_on_gpu else threads
    large_cache = cache_bytes(numbers, _LARGE_CONTEXT)
    # A prompt that the user has made larger needs the room wherever the model runs.
    is_large = (is_all_on_gpu and weights + large_cache < room) or needs_a_large_context(settings)
    return Offload(
        layers=layers,
        total_layers=total_layers,
        width=settings.batch or width,
        threads=threads,
        spare_cores=max(0, cores.usable_cores() - busy_cores),
        context=_LARGE_CONTEXT if is_large else CONTEXT_TOKENS,
    )
