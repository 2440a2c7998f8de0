"""Runs tests under the user's interpreter, and confines the candidate.

It may use the standard library and the user's pytest, if any, on Python 3.9 and later.

The server starts a `worker`, which runs no workspace code. For each request the worker starts a
child: a `session` for an instrumented run, or the project's own command for a `plain` run. All
that they say to one another is in `messages`.

Imports point one way:
worker → session, plain → observe → runners → confine → inject → the other modules up here.

This file must hold no code, since the Pythons that a run starts make the package without it.
"""
