"""Puts a candidate's code into a running Python, and has it report when it is reached.

`overlay` lays texts over the files as they are imported, `candidate` swaps the code of a function
that is already imported, and `children` reaches the Pythons that tests start. `instrument` and
`stubs` add the statements that report to `watch`.

It may use only the plain modules at the top, such as `messages`.
"""
