"""Sets a Python up for an instrumented run: a session, or one that its tests start."""

from __future__ import annotations

from lsr_sandbox import children, confine, variables
from lsr_sandbox.messages import Config
from lsr_sandbox.overlay import Overlay
from lsr_sandbox.watch import watch


def install(config: Config, overlay: Overlay) -> None:
    overlay.install()
    watch.install()
    variables.watch_reads(config)
    children.follow(config["scratch"])
    children.avoid_unix_sockets(config)


def join(scratch: str) -> None:
    """In a new Python, before its main program."""
    config, collect = children.handed_down(scratch)
    overlay = Overlay(collect, swappable=False, scratch=scratch)
    confine.install_guard(config, collect["secrets"])
    watch.share(scratch)
    watch.is_child = True
    install(config, overlay)
    children.run_scripts_with(collect["texts"], overlay.compile)
