"""One function in one file: find it, read it, edit it. Text in, text out.

`function.py` finds it and says whether it is a stub. `edit.py` puts a new body in its place, with
the imports that `imports.py` finds and `importing.py` places. `text.py` and `lines.py` know
encodings, lines and indentation. It may use only `core`, and reads no file.
"""
