"""What speaks against a body that passes its tests: junk, harm to the old body, and warnings."""
