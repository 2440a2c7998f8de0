"""Threads and batches that follow the machine."""

import psutil
import pytest

from lsr.model.local import cores
from lsr.model.local.pace import Pace
from lsr.model.local.threads import CpuTimes, Governor


def threads_over(seconds, governor, machine, began=0):
    """`machine` gives the cores that so many threads get, and those that stay idle."""
    seen = []
    for step in range(began * 10, (began + seconds) * 10):
        ours, idle = machine(governor.threads)
        governor.note(CpuTimes(step / 10), CpuTimes((step + 1) / 10, ours / 10, idle / 10))
        seen.append(governor.threads)
    return seen


def loaded(size, busy):
    return lambda n: (n * min(1, size / (n + busy)), max(0, size - n - busy))


@pytest.mark.parametrize(("size", "busy", "settled"), [(2, 1, 1), (2, 2, 1), (8, 1, 7), (8, 3, 5)])
def test_threads_give_way_to_other_work_and_come_back(size, busy, settled):
    governor = Governor(size)
    assert set(threads_over(2, governor, loaded(size, 0))) == {size}
    assert set(threads_over(5, governor, loaded(size, busy), 2)[5:]) == {settled}
    assert set(threads_over(2, governor, loaded(size, 0), 7)[5:]) == {size}


def test_threads_that_only_sleep_are_kept():
    assert set(threads_over(3, Governor(8), lambda n: (0.85 * n, 8 - 0.85 * n))) == {8}


def test_under_a_quota_more_threads_are_seldom_tried_again():
    seen = threads_over(60, Governor(8), lambda n: (min(n, 2), 8 - min(n, 2)))
    assert seen[200:].count(2) > 0.9 * len(seen[200:])


@pytest.mark.skipif(not psutil.LINUX, reason="reads Linux's files")
@pytest.mark.parametrize(
    ("files", "threads", "usable"),
    [
        ({}, 8, 14),
        ({"proc/self/cgroup": "0::/", "sys/fs/cgroup/cpu.max": "max 100000"}, 8, 14),
        ({"proc/self/cgroup": "0::/", "sys/fs/cgroup/cpu.max": "50000 100000"}, 1, 1),
        ({"proc/self/cgroup": "0::/a/b", "sys/fs/cgroup/a/cpu.max": "350000 100000"}, 3, 3),
        (
            {
                "proc/self/cgroup": "5:memory:/x\n4:cpu,cpuacct:/docker/1",
                "sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us": "200000",
                "sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us": "100000",
            },
            2,
            2,
        ),
        (
            {"sys/devices/cpu_core/cpus": "0-11"}
            | {f"sys/devices/system/cpu/cpu{n}/topology/core_cpus_list": n // 2 for n in range(12)},
            6,
            14,
        ),
        (
            {f"sys/devices/system/cpu/cpu{n}/cpu_capacity": 900 - n // 4 * 400 for n in range(8)},
            4,
            14,
        ),
    ],
)
def test_quotas_and_efficiency_cores(tmp_path, monkeypatch, files, threads, usable):
    monkeypatch.setattr(psutil, "cpu_count", lambda logical=True: 20 if logical else 14)
    monkeypatch.setattr(cores, "allowed_cpus", lambda: list(range(20)))
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{text}\n")
    assert (cores.default_threads(tmp_path), cores.usable_cores(tmp_path)) == (threads, usable)


@pytest.mark.parametrize(
    ("alone", "batched", "widths", "slices"),
    [
        (5, 15, [1, 4, 4, 4], [16, 20]),
        (50, 130, [1, 4, 8, 16], [16, 192]),
        (200, 6000, [8, 8, 16, 32], [512, 512]),
    ],
)
def test_batches_follow_the_speed_in_fours_and_widen(alone, batched, widths, slices):
    pace = Pace()
    pace.note(1, 1 / alone)
    pace.note(64, 64 / batched)
    assert [pace.width(finished, 32) for finished in (0, 1, 12, 99)] == widths
    assert [pace.slice(is_long=is_long, most=512) for is_long in (False, True)] == slices


def test_a_slice_is_long_only_at_a_speed_that_was_measured():
    pace = Pace()
    assert pace.slice(is_long=True, most=512) == pace.slice(is_long=False, most=512)
    pace.note(32, 0.16)
    assert pace.slice(is_long=True, most=512) > 256
    pace.note_abort(300, 1.5)
    assert pace.slice(is_long=True, most=512) < 32
