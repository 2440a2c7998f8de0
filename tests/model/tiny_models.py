"""Tiny GGUF files with random weights, for what the real test model lacks."""

import gguf
import numpy as np

from lsr.model.store.gguf_file import header_fields
from scripts import build_engine

_ATTENTION = dict.fromkeys(["attn_q", "attn_k", "attn_v", "attn_output"], (32, 32))
_FEED_FORWARD = {
    **dict.fromkeys(["ffn_gate", "ffn_up", "ffn_down"], (32, 32)),
    "attn_norm": (32,),
    "ffn_norm": (32,),
}


def qwen_vocabulary():
    """The default model's tokenizer and chat template, which llama.cpp's source release holds."""
    build_engine.CACHE.mkdir(parents=True, exist_ok=True)
    return build_engine.fetch_source() / "vendor/llama.cpp/models/ggml-vocab-qwen2.gguf"


def _add_small_vocabulary(writer):
    """Byte-level, with fill-in-the-middle tokens."""
    controls = ["<|endoftext|>", "<|fim_prefix|>", "<|fim_suffix|>", "<|fim_middle|>"]
    tokens = [*gguf.vocab.bytes_to_unicode().values(), "ab", *controls]
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("qwen2")
    writer.add_token_list(tokens)
    writer.add_token_types([3 if token in controls else 1 for token in tokens])
    writer.add_token_merges(["a b"])
    writer.add_eos_token_id(tokens.index(controls[0]))
    return len(tokens)


def _add_qwens_vocabulary(writer):
    # The gguf package takes half a minute to read it.
    fields = dict(header_fields(qwen_vocabulary()))
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("qwen2")
    writer.add_token_list(fields["tokenizer.ggml.tokens"])
    writer.add_token_types(fields["tokenizer.ggml.token_type"])
    writer.add_token_merges(fields["tokenizer.ggml.merges"])
    writer.add_eos_token_id(fields["tokenizer.ggml.eos_token_id"])
    writer.add_chat_template(fields["tokenizer.chat_template"])
    return len(fields["tokenizer.ggml.tokens"])


def _add_mamba(writer):
    """Gives the shapes of its layers' tensors, as the next two do."""
    writer.add_block_count(1)
    writer.add_feed_forward_length(0)
    writer.add_head_count(0)
    writer.add_ssm_conv_kernel(4)
    writer.add_ssm_inner_size(64)
    writer.add_ssm_state_size(16)
    writer.add_ssm_time_step_rank(2)
    layer = {
        "in.weight": (128, 32),
        "conv1d.weight": (64, 4),
        "conv1d.bias": (64,),
        "x.weight": (34, 64),
        "dt.weight": (64, 2),
        "dt.bias": (64,),
        "a": (64, 16),
        "d": (64,),
        "out.weight": (32, 64),
    }
    return {f"blk.0.ssm_{name}": shape for name, shape in layer.items()}


def _add_transformer(writer):
    layer = _ATTENTION | _FEED_FORWARD
    return _add_blocks(writer, [layer, layer])


def _add_windowed(writer):
    writer.add_sliding_window(8)
    norms = ["attn_q_norm", "attn_k_norm", "post_attention_norm", "post_ffw_norm"]
    layer = _ATTENTION | _FEED_FORWARD | dict.fromkeys(norms, (32,))
    return _add_blocks(writer, [layer, layer])


def _add_hybrid(writer):
    writer.add_head_count_kv([0, 1])
    writer.add_shortconv_l_cache(3)
    convolution = {
        "shortconv.conv": (32, 3),
        "shortconv.in_proj": (96, 32),
        "shortconv.out_proj": (32, 32),
    }
    norms = {"attn_q_norm": (32,), "attn_k_norm": (32,)}
    return _add_blocks(writer, [_FEED_FORWARD | convolution, _ATTENTION | _FEED_FORWARD | norms])


def _add_blocks(writer, layers):
    writer.add_block_count(len(layers))
    writer.add_feed_forward_length(32)
    writer.add_head_count(1)
    return {
        f"blk.{block}.{name}.weight": shape
        for block, layer in enumerate(layers)
        for name, shape in layer.items()
    }


def _mean_of(tensor_name):
    if tensor_name.endswith("ssm_a"):  # A state must decay.
        return -2
    return 1 if "norm" in tensor_name else 0


def make(path, architecture):
    """The default model is a "qwen2". "lfm2" is a hybrid, "mamba" recurrent, "gemma3" windowed."""
    writer = gguf.GGUFWriter(path, architecture)
    add_vocabulary = _add_qwens_vocabulary if architecture == "qwen2" else _add_small_vocabulary
    unusual = {"mamba": _add_mamba, "lfm2": _add_hybrid, "gemma3": _add_windowed}
    add_layers = unusual.get(architecture, _add_transformer)
    size = add_vocabulary(writer)
    writer.add_context_length(4096)
    writer.add_embedding_length(32)
    writer.add_layer_norm_rms_eps(1e-5)
    shapes = {
        "token_embd.weight": (size, 32),
        "output_norm.weight": (32,),
        "blk.0.attn_norm.weight": (32,),
        **add_layers(writer),
    }
    if architecture == "lfm2":
        shapes["token_embd_norm.weight"] = shapes.pop("output_norm.weight")
    rng = np.random.default_rng(0)
    for name, shape in shapes.items():
        # The spread is large enough for a token's logits to depend on the tokens before it.
        writer.add_tensor(name, rng.normal(_mean_of(name), 0.3, shape).astype("f4"))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return path
