"""The search tree, LSR and the baselines. No I/O."""
