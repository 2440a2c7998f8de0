"""What speaks against a body that passes its tests: junk, harm to the old body, and warnings.

`objections.py` and `old_body.py` are the ways in. It may use `examples`, and what `review` may use.

To add a warning:

1. Add its kind to `WarningKind` in `lsr/core/review.py`, where the gravest comes first.
2. Write its check, which yields `BodyWarning`s. It goes in `warnings.py` if it only reads the body,
   and in `watching.py` if it needs a run of the tests. Call it from `objections.warnings_for`.
   If it should fail a new body, call it from `warnings.junk_in` instead, and give it a remedy in
   `objections._REMEDIES`.
3. Test it in `tests/review/vetting/test_warnings.py`, or in `test_junk.py` if it fails a body.
4. Add its row to the table of warnings in `docs/review.md`. A test checks that each kind has one.

The linter's warnings come from `formatting/polish.py`, and those about the search from `session`.
"""
