"""Getting a machine ready: choosing and testing a model, the GPU, and the doctor.

It may use `session` and every package below that.
"""
