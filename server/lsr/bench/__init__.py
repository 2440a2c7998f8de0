"""Measuring strategies: task sets, a project's own functions, the runner and its reports.

Start at `runner.py`. It may use `api`.
"""
