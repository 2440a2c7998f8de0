"""Models and GPU builds: which there are, getting them, and where they are kept.

It may use `core`. To quantize a model or to try a build, it also starts `model.local`'s process.
"""
