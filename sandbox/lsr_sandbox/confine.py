"""Which layers confine the worker and its children on each system."""

from __future__ import annotations

import contextlib
import glob
import json
import os
import sys
import threading
import urllib.parse

from lsr_sandbox import guard, variables
from lsr_sandbox.messages import Config

MEMORY_HEADROOM = 1 << 30
LARGEST_FILE = 256 << 20
_SYSTEM = [
    "/usr",
    "/bin",
    "/sbin",
    "/lib",
    "/lib32",
    "/lib64",
    "/etc",
    "/opt",
    "/nix",
    "/proc",
    "/sys",
]
_DEVICES = ["/dev/null", "/dev/zero", "/dev/random", "/dev/urandom", "/dev/shm"]


def confine_worker(config: Config) -> list[str]:
    """Confine this process and all that it starts. Returns the layers that take hold."""
    layers = ["limits", "guard", *config["layers"]]
    writable = [config["scratch"], *config["write"]]
    config["read"] += [config["root"], os.path.dirname(__file__), *_environment()]
    readable = config["read"]
    if sys.platform == "linux":
        from lsr_sandbox import linux, throwaway

        linux.adopt_orphans()
        if linux.landlock_version() >= 1:  # It forbids mounts, so each session applies it.
            layers.append("landlock")
        if not config["network"] and linux.deny_sockets(keep_loopback="bubblewrap" in layers):
            layers.append("seccomp")
        if throwaway.is_offered(config):
            layers.append("throw-away")
    elif sys.platform == "darwin":
        from lsr_sandbox import macos

        if macos.enter(macos.profile(readable, writable, config["network"])):
            layers.append("seatbelt")
    elif sys.platform == "win32":
        from lsr_sandbox import windows

        if windows.join_job(memory=4 * MEMORY_HEADROOM):
            layers.append("job")
    return layers


def confine_session(config: Config) -> None:
    """In a child, before any workspace code is imported and before any thread starts."""
    os.dup2(1, 2)
    if sys.platform == "linux":
        from lsr_sandbox import linux, throwaway

        if "throw-away" in config["layers"]:
            throwaway.cover(config)  # It raises rather than leave the real files writable.
        readable = [*_SYSTEM, os.path.realpath("/etc/resolv.conf"), *config["read"]]
        if "landlock" in config["layers"] and not linux.landlock(readable, _writable(config)):
            raise OSError("Landlock could not be applied")
    variables.add_from_file(config["root"])
    if sys.platform == "win32":
        from lsr_sandbox import windows

        windows.join_job(memory=2 * MEMORY_HEADROOM)
    else:
        _limit("RLIMIT_CORE", 0)
        _limit("RLIMIT_FSIZE", LARGEST_FILE)
    # Imports get more room than a test: some libraries reserve gigabytes that they never touch.
    limit_candidate(headroom=8 * MEMORY_HEADROOM)


def install_guard(config: Config, secrets: list[str]) -> None:
    """In each Python that runs workspace code."""
    is_closed = {"bubblewrap", "seccomp", "seatbelt"} & set(config["layers"])
    network = "open" if config["network"] else "closed" if is_closed else "deny"
    guard.install(_writable(config), secrets, config["root"], config["scratch"], network)


def _writable(config: Config) -> list[str]:
    covered = [config["root"]] if "throw-away" in config["layers"] else []
    return [config["scratch"], *config["write"], *covered, *_DEVICES]


def limit_candidate(headroom: int = MEMORY_HEADROOM) -> None:
    """Windows has its job object, and on macOS the server watches memory."""
    if sys.platform == "linux":
        from lsr_sandbox import linux

        linux.scope_signals()
        # At the usual 8 MiB each, a test's hundred threads would use the headroom up.
        threading.stack_size(threading.stack_size() or 2 << 20)
        with open("/proc/self/statm") as statm:
            _limit("RLIMIT_AS", int(statm.read().split()[0]) * os.sysconf("SC_PAGESIZE") + headroom)
        with open("/proc/loadavg") as load:
            _limit("RLIMIT_NPROC", int(load.read().split()[3].partition("/")[2]) + 512)


def _limit(name: str, value: int) -> None:
    import resource

    # A stricter limit that is already in force stays.
    with contextlib.suppress(ValueError, OSError):
        resource.setrlimit(getattr(resource, name), (value, value))


def _environment() -> list[str]:
    """The interpreter, its packages, and the checkouts that editable installs point to."""
    paths = [sys.prefix, sys.base_prefix, os.path.realpath(sys.executable), *filter(None, sys.path)]
    for folder in filter(None, sys.path):
        for record in glob.glob(
            os.path.join(glob.escape(folder), "*.dist-info", "direct_url.json")
        ):
            with contextlib.suppress(OSError, ValueError, KeyError), open(record, "rb") as file:
                origin = json.load(file)
                if origin["dir_info"]["editable"]:
                    paths.append(urllib.parse.unquote(urllib.parse.urlparse(origin["url"]).path))
    return paths
