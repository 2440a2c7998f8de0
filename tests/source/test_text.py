import pytest

from lsr.core.errors import LsrError
from lsr.source.text import Edit, decode, edit_bytes, escaped_for_its_encoding


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"x = 1\ny = 2\nz = '\xe9'\n", "can't decode byte 0xe9"),
        (b"# caf\xe9\n", "encoding declaration"),
        (b"# coding: klingon\n", "unknown encoding: klingon"),
        (b"# coding: hex\n", "not a text encoding"),
        (b"\xef\xbb\xbf# coding: latin-1\n", "encoding problem"),
    ],
)
def test_a_file_that_python_would_not_read_is_refused_with_the_cause(data, cause):
    with pytest.raises(LsrError, match=f"m.py cannot be decoded .*{cause}"):
        decode(data, "m.py")


def test_an_edit_at_the_very_start_goes_after_the_bom():
    edits = [Edit.inserting(0, "import re\r\n")]
    assert (
        edit_bytes(b"\xef\xbb\xbfx = 1\r\n", edits, "m.py") == b"\xef\xbb\xbfimport re\r\nx = 1\r\n"
    )


def test_only_what_the_encoding_lacks_is_escaped():
    assert escaped_for_its_encoding("# coding: latin-1\n'é€'") == "# coding: latin-1\n'é\\u20ac'"
