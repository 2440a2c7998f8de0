"""How much of a model goes to the GPU. No test here needs one."""

import pytest

from lsr.core.errors import LsrError
from lsr.core.settings import Settings
from lsr.model.local import cores, engine, offload
from lsr.model.local.footprint import cache_bytes
from lsr.model.local.offload import Gpu


def test_as_many_layers_as_fit_unless_a_setting_says_otherwise(real_model, monkeypatch):
    def planned(megabytes, **chosen):
        return offload.plan(real_model, megabytes << 20, Settings(**chosen))

    monkeypatch.setattr(cores, "usable_cores", lambda *_: 6)
    monkeypatch.setattr(cores, "allowed_cpus", lambda: range(8))
    assert planned(0, threads=99).threads == 8
    assert planned(0, threads=4) == offload.Offload(0, 33, offload.CPU_WIDTH, 4, spare_cores=2)
    assert 0 < planned(700).layers < 33
    assert planned(8000, threads=4) == offload.Offload(33, 33, offload.GPU_WIDTH, 4, 5, 16384)
    assert (planned(1200).layers, planned(1200).context) == (33, 4096)
    assert planned(0, prompt_tokens=5000).context == 16384
    assert planned(8000, gpu_layers=5, batch=7, threads=8) == offload.Offload(5, 33, 7, 8, 0)


def test_an_integrated_gpu_counts_only_where_it_is_alone():
    card = Gpu("card", 4 << 30)
    chip = Gpu("chip", 32 << 30, is_integrated=True)
    assert (offload.used_of([chip, card]), offload.used_of([chip])) == ([card], [chip])


def test_wide_heads_leave_room_for_fewer_layers(real_model, monkeypatch):
    numbers = offload.header_numbers(real_model)
    usual = offload.plan(real_model, 900 << 20, Settings()).layers
    numbers |= {"attention.key_length": 256, "attention.value_length": 256}
    monkeypatch.setattr(offload, "header_numbers", lambda _: numbers)
    assert (usual, offload.plan(real_model, 900 << 20, Settings()).layers) == (18, 9)


def test_a_hybrids_states_count_and_so_do_the_heads_of_each_layer():
    attention = {"attention.head_count": 24, "attention.head_count_kv": 4}
    attention |= {"attention.key_length": 256, "attention.value_length": 256}
    states = {"ssm.inner_size": 6144, "ssm.state_size": 128, "ssm.group_count": 16}
    hybrid = {"block_count": 64, "full_attention_interval": 4, "ssm.conv_kernel": 4}
    assert cache_bytes(hybrid | attention | states, 0) / 2**30 == pytest.approx(3.5, abs=0.05)
    gemma = {
        "block_count": 30,
        "attention.head_count": 16,
        "attention.head_count_kv": [8, 8, 8, 8, 8, 2] * 5,
        "attention.sliding_window_pattern": [True, True, True, True, True, False] * 5,
        **dict.fromkeys(["attention.key_length", "attention.value_length"], 512),
        **dict.fromkeys(["attention.key_length_swa", "attention.value_length_swa"], 256),
    }
    assert cache_bytes(gemma, 4096) / 1e9 == pytest.approx(0.9, abs=0.05)


def test_a_load_that_fails_is_tried_again_with_fewer_layers(real_model, monkeypatch):
    def load(path, threads, layers, context):
        if layers > 15:
            raise LsrError("There is not enough memory")
        return "a model"

    monkeypatch.setattr(engine, "LlamaModel", load)
    monkeypatch.setattr(engine, "_free_gpu_bytes", lambda _: 8 << 30)
    plan, _ = engine._loaded(real_model, Settings())
    assert (plan.layers, plan.context) == (14, 4096)
    with pytest.raises(LsrError):
        engine._loaded(real_model, Settings(gpu_layers=20))
