"""Tiny GGUF files with random weights, for what the real test model lacks."""

import gguf
import numpy as np

from scripts import build_engine


def qwen_vocabulary():
    """The default model's tokenizer and chat template, which llama.cpp's source release holds."""
    build_engine.CACHE.mkdir(parents=True, exist_ok=True)
    return build_engine.fetch_source() / "vendor/llama.cpp/models/ggml-vocab-qwen2.gguf"


def make(path, architecture):
    """A byte-level vocabulary, with fill-in-the-middle tokens."""
    writer = gguf.GGUFWriter(path, architecture)
    controls = ["<|endoftext|>", "<|fim_prefix|>", "<|fim_suffix|>", "<|fim_middle|>"]
    tokens = [*gguf.vocab.bytes_to_unicode().values(), "ab", *controls]
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("qwen2")
    writer.add_token_list(tokens)
    writer.add_token_types([3 if token in controls else 1 for token in tokens])
    writer.add_token_merges(["a b"])
    writer.add_eos_token_id(tokens.index(controls[0]))
    writer.add_block_count(1)
    writer.add_context_length(4096)
    writer.add_embedding_length(32)
    writer.add_layer_norm_rms_eps(1e-5)
    shapes = {
        "token_embd.weight": (len(tokens), 32),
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
        matrices = "attn_q attn_k attn_v attn_output ffn_gate ffn_up ffn_down".split()
        shapes |= {f"blk.0.{name}.weight": (32, 32) for name in matrices} | {
            "blk.0.ffn_norm.weight": (32,)
        }
    for name, shape in shapes.items():
        writer.add_tensor(name, np.random.default_rng(0).normal(0, 0.1, shape).astype("f4"))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return path
