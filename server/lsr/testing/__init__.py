"""Finds the relevant tests, drives the sandbox and returns a verdict."""
