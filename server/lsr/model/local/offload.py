"""How much of a model goes to the GPU, and what else suits the device."""

from dataclasses import dataclass
from pathlib import Path

from lsr.core.settings import Settings
from lsr.model.local import cores
from lsr.model.store.gguf_file import header_numbers, parts_of

CPU_WIDTH = 16
GPU_WIDTH = 32
_CONTEXT_TOKENS = 4096
_WORKING_MEMORY = 600 << 20  # Compute buffers and the driver's own needs.


@dataclass(frozen=True)
class Gpu:
    name: str
    free_bytes: int
    is_integrated: bool = False


@dataclass(frozen=True)
class Plan:
    layers: int
    total_layers: int
    # The most of each; the engine uses fewer on a slow or busy machine.
    width: int
    threads: int = 1
    spare_cores: int = 0


def used_of(gpus: list[Gpu]) -> list[Gpu]:
    """llama.cpp ignores an integrated GPU beside a dedicated one."""
    return [gpu for gpu in gpus if not gpu.is_integrated] or gpus


def plan(model: Path, free_gpu_bytes: int, settings: Settings) -> Plan:
    numbers = header_numbers(model)
    blocks = numbers.get("block_count", 1)
    heads = numbers.get("attention.head_count", 1)
    usual = numbers.get("embedding_length", 0) // heads
    lengths = sum(numbers.get(f"attention.{each}_length", usual) for each in ("key", "value"))
    cache_bytes = 2 * lengths * numbers.get("attention.head_count_kv", heads) * _CONTEXT_TOKENS
    total = blocks + 1  # The output layer counts too.
    weights = sum(part.stat().st_size for part in parts_of(model))
    per_layer = weights // total + cache_bytes + 1
    fits = max(0, free_gpu_bytes - _WORKING_MEMORY) // per_layer
    layers = (
        min(total, fits if settings.gpu_layers < 0 else settings.gpu_layers)
        if free_gpu_bytes
        else 0
    )
    # More threads than CPUs would spin while they wait for one another.
    threads = min(settings.threads, len(cores.allowed_cpus())) or cores.default_threads()
    width, busy = (GPU_WIDTH, 1) if layers == total else (CPU_WIDTH, threads)
    spare = max(0, cores.usable_cores() - busy)
    return Plan(layers, total, settings.batch or width, threads, spare)
