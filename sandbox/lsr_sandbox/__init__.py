"""Runs tests under the user's interpreter, and confines the candidate.

Standard library only (and the user's pytest, if any), on Python 3.9 and later.
"""
