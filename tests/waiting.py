"""Waiting for something that must happen. The limit only keeps a broken test from hanging."""

import asyncio
import contextlib
import time

import psutil

PATIENCE = 180


def until(condition):
    ends = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < ends, "It never happened."
        time.sleep(0.02)
    return value


async def eventually(condition):
    return await asyncio.to_thread(until, condition)


def is_alive(process):
    with contextlib.suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False
