"""Which layers confine the worker and its children on each system."""

from __future__ import annotations

import contextlib
import glob
import json
import os
import sys
import threading
import urllib.parse

from lsr_sandbox.confine import guard, variables
from lsr_sandbox.messages import Config
from lsr_sandbox.places import PACKAGE_FOLDER

_MEMORY_HEADROOM = 1 << 30
_LARGEST_FILE = 256 << 20
_MORE_PROCESSES = 512
# At the usual 8 MiB each, a test's hundred threads would use the headroom up.
_THREAD_STACK = 2 << 20
_SYSTEM = "/usr /bin /sbin /lib /lib32 /lib64 /etc /opt /nix /proc /sys".split()


def confine_worker(config: Config) -> list[str]:
    """Confines this process and all that it starts. Returns the layers that take hold."""
    layers = ["limits", "guard", *config["layers"]]
    config["read"] += [config["root"], PACKAGE_FOLDER, *_environment()]
    if sys.platform == "linux":
        from lsr_sandbox.confine import linux, throwaway

        linux.adopt_orphans()
        if linux.landlock_version() >= 1:  # It forbids mounts, so each session applies it.
            layers.append("landlock")
        if not config["network"] and linux.deny_sockets(keep_loopback="bubblewrap" in layers):
            layers.append("seccomp")
        if throwaway.is_offered(config):
            layers.append("throw-away")
    elif sys.platform == "darwin":
        from lsr_sandbox.confine import macos

        writable = [config["scratch"], *config["write"]]
        if macos.enter(macos.profile(config["read"], writable, network=config["network"])):
            layers.append("seatbelt")
    elif sys.platform == "win32":
        from lsr_sandbox.confine import windows

        if windows.join_job(memory=8 * _MEMORY_HEADROOM):
            layers.append("job")
    return layers


def confine_session(config: Config) -> None:
    """In a child, before any workspace code is imported and before any thread starts."""
    os.dup2(1, 2)
    if sys.platform == "linux":
        from lsr_sandbox.confine import linux, throwaway

        if throwaway.is_active(config):
            throwaway.cover(config)  # It raises rather than leave the real files writable.
        readable = [*_SYSTEM, os.path.realpath("/etc/resolv.conf"), *config["read"]]
        writable = guard.writable_paths(config)
        if "landlock" in config["layers"] and not linux.landlock(readable, writable):
            raise OSError("Landlock could not be applied")
    variables.add_from_file(config["root"])
    if sys.platform == "win32":
        from lsr_sandbox.confine import windows

        windows.join_job(memory=6 * _MEMORY_HEADROOM)  # The imports count against it too.
    else:
        _limit("RLIMIT_CORE", 0)
        _limit("RLIMIT_FSIZE", _LARGEST_FILE)
    # Imports get more room than a test: some libraries reserve gigabytes that they never touch.
    limit_candidate(headroom=8 * _MEMORY_HEADROOM)


def limit_candidate(headroom: int = _MEMORY_HEADROOM) -> None:
    """Windows has its job object, and on macOS the server watches memory."""
    if sys.platform == "linux":
        from lsr_sandbox.confine import linux

        linux.scope_signals()
        threading.stack_size(threading.stack_size() or _THREAD_STACK)
        _limit("RLIMIT_AS", linux.address_space_in_use() + headroom)
        _limit("RLIMIT_NPROC", linux.count_of_all_threads() + _MORE_PROCESSES)


def _limit(name: str, value: int) -> None:
    import resource

    # A stricter limit that is already in force stays.
    with contextlib.suppress(ValueError, OSError):
        resource.setrlimit(getattr(resource, name), (value, value))


def _environment() -> list[str]:
    """The interpreter, its packages, and the checkouts that editable installs point to."""
    folders = [folder for folder in sys.path if folder]
    paths = [sys.prefix, sys.base_prefix, os.path.realpath(sys.executable), *folders]
    for folder in folders:
        pattern = os.path.join(glob.escape(folder), "*.dist-info", "direct_url.json")
        for record in glob.glob(pattern):
            with contextlib.suppress(OSError, ValueError, KeyError), open(record, "rb") as file:
                origin = json.load(file)
                if origin["dir_info"]["editable"]:
                    paths.append(urllib.parse.unquote(urllib.parse.urlparse(origin["url"]).path))
    return paths
