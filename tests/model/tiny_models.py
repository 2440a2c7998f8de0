"""Tiny GGUF files with random weights, for what the real test model lacks."""

import gguf
import numpy as np

from lsr.model.store.gguf_file import header_fields
from scripts import build_engine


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


def make(path, architecture):
    """ "qwen2" is the default model's architecture, and "lfm2" a hybrid."""
    writer = gguf.GGUFWriter(path, architecture)
    size = (_add_qwens_vocabulary if architecture == "qwen2" else _add_small_vocabulary)(writer)
    writer.add_block_count(1 if architecture == "mamba" else 2)
    writer.add_context_length(4096)
    writer.add_embedding_length(32)
    writer.add_layer_norm_rms_eps(1e-5)
    shapes = {
        "token_embd.weight": (size, 32),
        "output_norm.weight": (32,),
        "blk.0.attn_norm.weight": (32,),
    }
    if architecture == "mamba":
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
        }
        layer |= {
            "dt.weight": (64, 2),
            "dt.bias": (64,),
            "a": (64, 16),
            "d": (64,),
            "out.weight": (32, 64),
        }
        shapes |= {f"blk.0.ssm_{name}": shape for name, shape in layer.items()}
    else:
        writer.add_feed_forward_length(32)
        writer.add_head_count(1)
        for block in range(2):
            matrices = "attn_q attn_k attn_v attn_output ffn_gate ffn_up ffn_down".split()
            layer = dict.fromkeys(matrices, (32, 32)) | {"attn_norm": (32,), "ffn_norm": (32,)}
            if architecture == "lfm2" and block:
                layer |= {"attn_q_norm": (32,), "attn_k_norm": (32,)}
            elif architecture == "lfm2":
                layer = {name: shape for name, shape in layer.items() if name not in matrices[:4]}
                layer |= {
                    "shortconv.conv": (32, 3),
                    "shortconv.in_proj": (96, 32),
                    "shortconv.out_proj": (32, 32),
                }
            shapes |= {f"blk.{block}.{name}.weight": shape for name, shape in layer.items()}
    if architecture == "lfm2":
        writer.add_head_count_kv([0, 1])
        writer.add_shortconv_l_cache(3)
        shapes["token_embd_norm.weight"] = shapes.pop("output_norm.weight")
    rng = np.random.default_rng(0)
    for name, shape in shapes.items():
        # Large enough for a token's logits to depend on the tokens before it.
        mean = -2 if name.endswith("ssm_a") else int("norm" in name)  # A state must decay.
        writer.add_tensor(name, rng.normal(mean, 0.3, shape).astype("f4"))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return path
