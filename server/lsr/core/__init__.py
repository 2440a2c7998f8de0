"""What all other packages share: settings, errors, verdicts, the cancel token, the clock, the log.

It uses no other package of LSR.
"""
