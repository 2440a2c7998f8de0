"""Sets a Python up for an instrumented run: a session, or one that its tests start."""

from __future__ import annotations

from lsr_sandbox.confine import guard, variables
from lsr_sandbox.inject import children
from lsr_sandbox.inject.overlay import Overlay
from lsr_sandbox.inject.watch import watch
from lsr_sandbox.messages import Collect, Config


def set_up_session(config: Config, collect: Collect, overlay: Overlay) -> None:
    guard.install(config, collect["secrets"])
    children.hand_down(config["scratch"], __name__, {"config": config, "collect": collect})
    variables.begin(config)
    _install(config, overlay)


def join(scratch: str) -> None:
    """In a Python that a test has started, before its main program."""
    facts = children.handed_down(scratch)
    config: Config = facts["config"]
    collect: Collect = facts["collect"]
    overlay = Overlay(collect, swappable=False, scratch=scratch)
    guard.install(config, collect["secrets"])
    watch.share(scratch)
    watch.is_child = True
    _install(config, overlay)
    children.run_scripts_with(collect["texts"], overlay.compile)


def _install(config: Config, overlay: Overlay) -> None:
    overlay.install()
    watch.install()
    variables.watch_reads(config)
    children.follow(config["scratch"])
    children.avoid_unix_sockets(config)
