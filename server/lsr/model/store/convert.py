"""Safetensors to GGUF with numpy alone, for SmolLM2 and SmolLM3."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import gguf
from numpy.typing import NDArray

from lsr.core.errors import LsrError

DESCRIPTIONS = ("config.json", "tokenizer.json", "tokenizer_config.json")
# Newer repositories keep the chat template here, and older ones in tokenizer_config.json.
TEMPLATE = "chat_template.jinja"
_STORAGE = {"BF16": "<u2", "F16": "<f2", "F32": "<f4"}


@dataclass(frozen=True)
class _Family:
    # As tokenizer.json lists them, and as llama.cpp names the whole.
    pre_tokenizer_steps: list[str]
    pre_tokenizer: str


# By the model type, which is also llama.cpp's name for the architecture.
_FAMILIES = {
    "llama": _Family(["Digits", "ByteLevel"], "smollm"),
    "smollm3": _Family(["Split", "ByteLevel"], "smaug-bpe"),
}


def _read(folder: Path, name: str) -> Any:
    return json.loads((folder / name).read_text(encoding="utf-8"))


def require_convertible(folder: Path, repository: str) -> None:
    """Checked before the weights are downloaded. A wrong pre-tokenizer would fail silently."""
    config = _read(folder, "config.json")
    tokenizer = _read(folder, "tokenizer.json")
    pre_tokenizer = tokenizer.get("pre_tokenizer") or {}
    steps = [step["type"] for step in pre_tokenizer.get("pretokenizers", [])]
    family = _FAMILIES.get(config.get("model_type"))
    if family is None or config.get("rope_scaling") or steps != family.pre_tokenizer_steps:
        raise LsrError(
            f"{repository} has no GGUF file, and LSR converts only SmolLM2 and SmolLM3",
            "pull a GGUF repository of this model instead",
        )


def convert(folder: Path, target: Path) -> None:
    config = _read(folder, "config.json")
    writer = gguf.GGUFWriter(target, config["model_type"])
    _add_architecture(writer, config)
    _add_tokenizer(writer, folder, config)
    _add_tensors(writer, folder, config)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def _kv_heads(config: dict[str, Any]) -> int:
    return int(config.get("num_key_value_heads", config["num_attention_heads"]))


def _add_architecture(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    heads = config["num_attention_heads"]
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(heads)
    writer.add_head_count_kv(_kv_heads(config))
    writer.add_rope_freq_base(config.get("rope_theta", 10000.0))
    writer.add_rope_dimension_count(config["hidden_size"] // heads)
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])


def _add_tensors(writer: gguf.GGUFWriter, folder: Path, config: dict[str, Any]) -> None:
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for name, kind, tensor in _tensors(folder):
        if name.endswith("q_proj.weight"):
            tensor = _interleaved(tensor, config["num_attention_heads"])
        elif name.endswith("k_proj.weight"):
            tensor = _interleaved(tensor, _kv_heads(config))
        renamed = names.get_name(name, try_suffixes=(".weight", ".bias"))
        if renamed is None:
            raise LsrError(f"The tensor {name} is unknown", "pull a GGUF repository instead")
        if tensor.ndim == 1:
            writer.add_tensor(renamed, _as_float32(tensor, kind))
        else:
            writer.add_tensor(renamed, tensor, raw_dtype=gguf.GGMLQuantizationType[kind])


def _interleaved(tensor: NDArray[Any], heads: int) -> NDArray[Any]:
    """llama.cpp wants each head's two rotary halves interleaved."""
    halves = tensor.reshape(heads, 2, -1, tensor.shape[1])
    return halves.swapaxes(1, 2).reshape(tensor.shape)


def _as_float32(tensor: NDArray[Any], kind: str) -> NDArray[Any]:
    if kind == "BF16":  # numpy lacks this type, which is the upper half of a float32.
        tensor = (tensor.astype("<u4") << 16).view("<f4")
    return tensor.astype("<f4")


def _add_tokenizer(writer: gguf.GGUFWriter, folder: Path, config: dict[str, Any]) -> None:
    tokenizer = _read(folder, "tokenizer.json")
    by_id = {number: token for token, number in tokenizer["model"]["vocab"].items()}
    by_id |= {added["id"]: added["content"] for added in tokenizer["added_tokens"]}
    kinds = {
        added["id"]: gguf.TokenType.CONTROL if added["special"] else gguf.TokenType.USER_DEFINED
        for added in tokenizer["added_tokens"]
    }
    ids = range(config["vocab_size"])
    merges = tokenizer["model"]["merges"]
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(_FAMILIES[config["model_type"]].pre_tokenizer)
    writer.add_token_list([by_id.get(number, f"[PAD{number}]") for number in ids])
    writer.add_token_types([kinds.get(number, gguf.TokenType.NORMAL) for number in ids])
    writer.add_token_merges([pair if isinstance(pair, str) else " ".join(pair) for pair in merges])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(value=False)
    if template := _chat_template(folder):
        writer.add_chat_template(template)


def _chat_template(folder: Path) -> str:
    if (folder / TEMPLATE).exists():
        return (folder / TEMPLATE).read_text(encoding="utf-8")
    return str(_read(folder, "tokenizer_config.json").get("chat_template") or "")


def _tensors(folder: Path) -> Iterator[tuple[str, str, NDArray[Any]]]:
    for path in sorted(folder.glob("*.safetensors")):
        with gguf.utility.SafetensorsLocal(path) as tensors:
            for name, tensor in tensors.items():
                data = tensor.mmap_bytes().view(_STORAGE[tensor.dtype])
                yield name, tensor.dtype, data.reshape(tensor.shape)
