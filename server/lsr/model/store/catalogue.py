"""The models that LSR knows by name."""

from dataclasses import dataclass

from lsr.core.settings import DEFAULT_MODEL


@dataclass(frozen=True)
class Listing:
    name: str
    repository: str
    quantization: str
    # About the size on disk, and to download: safetensors are larger than what they become.
    gigabytes: float
    download_gigabytes: float
    licence: str = "Apache-2.0"


CATALOGUE = {
    listing.name: listing
    for listing in [
        Listing("qwen2.5-coder-0.5b", "Qwen/Qwen2.5-Coder-0.5B-Instruct-GGUF", "Q4_K_M", 0.5, 0.5),
        Listing(DEFAULT_MODEL, "Qwen/Qwen2.5-Coder-1.5B-Instruct-GGUF", "Q4_K_M", 1.1, 1.1),
        Listing("qwen3-4b", "unsloth/Qwen3-4B-Instruct-2507-GGUF", "Q4_K_M", 2.5, 2.5),
        Listing("qwen2.5-coder-7b", "Qwen/Qwen2.5-Coder-7B-Instruct-GGUF", "Q4_K_M", 4.7, 4.7),
        Listing(
            "qwen3-coder-30b", "unsloth/Qwen3-Coder-30B-A3B-Instruct-GGUF", "Q4_K_M", 18.6, 18.6
        ),
        Listing("granite-4.0-micro", "ibm-granite/granite-4.0-micro-GGUF", "Q4_K_M", 2.1, 2.1),
        Listing("smollm2-135m", "HuggingFaceTB/SmolLM2-135M-Instruct", "Q8_0", 0.15, 0.3),
        Listing("smollm2-360m", "HuggingFaceTB/SmolLM2-360M-Instruct", "Q8_0", 0.4, 0.7),
        Listing("smollm2-1.7b", "HuggingFaceTB/SmolLM2-1.7B-Instruct", "Q4_0", 1.0, 3.4),
        Listing("smollm3-3b", "HuggingFaceTB/SmolLM3-3B", "Q4_0", 1.8, 6.2),
    ]
}


def listed(name: str) -> Listing | None:
    """By its short name or its repository."""
    for listing in CATALOGUE.values():
        if name.lower() in (listing.name, listing.repository.lower()):
            return listing
    return None


def recommended(memory_gigabytes: float, cores: int, gpu_gigabytes: float) -> str:
    """A search needs many samples, so speed limits the size as much as memory does.

    An integrated GPU has no gigabytes of its own.
    """
    has_many_cores = cores >= 8
    # It uses only 3B of its weights for a token, so a CPU runs it about as fast as the 4B.
    if gpu_gigabytes >= 20 or (has_many_cores and memory_gigabytes >= 44):
        return "qwen3-coder-30b"
    if gpu_gigabytes >= 6.5:
        return "qwen2.5-coder-7b"
    if gpu_gigabytes >= 3.5 or (has_many_cores and memory_gigabytes >= 14):
        return "qwen3-4b"
    if gpu_gigabytes >= 2 or memory_gigabytes >= 5:
        return DEFAULT_MODEL
    return "qwen2.5-coder-0.5b"
