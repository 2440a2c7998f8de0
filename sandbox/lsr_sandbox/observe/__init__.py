"""Writes down what a test did: how it ended, and what else the server has asked for.

`endings` describes each test's end, in plain runs too. `observer` notes lines, values and output,
`calls` records the calls that tests make, and `trials` makes given ones. `literals` turns a value
into an expression that makes it again, and `spelling` into short code for a model to read.

It may use `runners`, `confine` and `inject`.
"""
