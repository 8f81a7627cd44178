import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from grader.encoding import decode, encoding_of

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=300)
TEXTS = ["é", "±", "x = '±'\n", "q1 = „c“\r\n", "José;7,50\n", "# coding: cp1252\nx = '€'\n"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16", "utf-32"])
@pytest.mark.parametrize("text", [*TEXTS, "open(f, encoding='latin-1')  # é", "x", ""])
def test_short_files_are_read_exactly(text, encoding):
    assert decode(text.encode(encoding)) == text


@seeded
@given(st.text().filter(lambda text: not text.startswith("\ufeff")))
def test_utf_8_is_never_taken_for_anything_else(text):
    assert decode(text.encode()) == text


@seeded
@given(st.binary())
def test_any_bytes_keep_the_ascii_around_them(junk):
    text = decode(b"x = 1  # " + junk + b"\ny = 2")
    assert text.startswith("x = 1  # ") and text.endswith("\ny = 2")


def test_utf_16_without_its_mark_shows_as_no_text():
    assert "\0" in decode("x = 1".encode("utf-16-le"))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16"])
def test_a_file_can_be_written_back_as_it_was(encoding):
    content = "José;7,50\r\n".encode(encoding)
    assert decode(content).encode(encoding_of(content)) == content
