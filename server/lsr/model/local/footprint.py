"""The memory that a model takes beside its weights, by the numbers in its header."""

from typing import Any

RECURRENT_SEQUENCES = 24  # A state takes tens of megabytes.
_BYTES_IN_THE_CACHE = 2
_BYTES_IN_A_STATE = 4


def cache_bytes(numbers: dict[str, Any], context: int) -> int:
    """For all layers: the KV cache of those that attend, and the states of the others."""
    count = numbers.get("block_count", 1)
    # Later layers may read the cache of earlier ones.
    layers = range(count - numbers.get("attention.shared_kv_layers", 0))
    total = 0
    for layer in layers:
        per_token = _cached_per_token(numbers, layer)
        total += _BYTES_IN_THE_CACHE * per_token * context
        if not per_token:
            total += _BYTES_IN_A_STATE * _state_size(numbers) * RECURRENT_SEQUENCES
    return total


def _cached_per_token(numbers: dict[str, Any], layer: int) -> int:
    def of_the_layer(name: str, default: int) -> int:
        value = numbers.get(f"attention.{name}", default)
        if isinstance(value, list):
            return int(value[layer]) if layer < len(value) else default
        return int(value)

    heads = of_the_layer("head_count", 0)
    if not heads or (layer + 1) % numbers.get("full_attention_interval", 1):
        return 0
    usual_length = numbers.get("embedding_length", 0) // heads
    key_length = of_the_layer("key_length", usual_length)
    value_length = of_the_layer("value_length", usual_length)
    if of_the_layer("sliding_window_pattern", 0):
        key_length = of_the_layer("key_length_swa", key_length)
        value_length = of_the_layer("value_length_swa", value_length)
    return (key_length + value_length) * of_the_layer("head_count_kv", heads)


def _state_size(numbers: dict[str, Any]) -> int:
    """Of one layer and one sequence, as for Mamba and Qwen's hybrids. Other kinds are smaller."""
    inner: int = numbers.get("ssm.inner_size", 0)
    state: int = numbers.get("ssm.state_size", 0)
    channels: int = inner + 2 * numbers.get("ssm.group_count", 0) * state
    history: int = numbers.get("ssm.conv_kernel", 1) - 1
    return history * channels + state * inner
