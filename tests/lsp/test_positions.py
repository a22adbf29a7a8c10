import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from lsprotocol import converters, types

from ponder_lsp.lsp.buffers import file_name
from ponder_lsp.lsp.positions import Ruler
from ponder_lsp.workspace.hunks import between, patched, patches
from ponder_lsp.workspace.text import split_lines
from tests.harness.buffer import Buffer

CONVERTER = converters.get_converter()
PIECES = ["a", "b", "é", "🚢", "🌊", "\f", "\u2028", "\n", "\n", "\r\n", "\rx"]
pieces = st.lists(st.sampled_from(PIECES), max_size=12)
encodings = st.sampled_from(["utf-8", "utf-16", "utf-32"])


@given(pieces, pieces, pieces, pieces, encodings, st.booleans())
def test_our_copy_follows_the_editors(head, gone, tail, new, encoding, bom):
    head, gone, tail, new = map("".join, (head, gone, tail, new))
    buffer, lines = (
        Buffer("\ufeff" * bom + head + gone + tail, encoding),
        split_lines(head + gone + tail),
    )
    change = buffer.change(bom + len(head), bom + len(head + gone), new)

    place = CONVERTER.structure(change["range"], types.Range)
    patch = Ruler(encoding, True, bom).changed(lines, place, new)

    assert patched(lines, [patch]) == split_lines(head + new + tail)


@given(pieces, pieces, encodings, st.booleans())
def test_our_edits_make_the_same_text_in_the_editor(old, new, encoding, bom):
    lines = split_lines("".join(old))
    hunks = between(lines, split_lines("".join(new)))
    assume(hunks)
    buffer, ruler = Buffer("\ufeff" * bom + "".join(old), encoding), Ruler(encoding, True, bom)

    changes = patches(lines, hunks)
    buffer.apply([CONVERTER.unstructure(ruler.edit(lines, patch, False)) for patch in changes])

    assert buffer.text == "\ufeff" * bom + "".join(patched(lines, changes))


def test_columns_count_utf16_units():
    at = types.Position(0, 3)

    assert Ruler().changed(("🚢ab",), types.Range(at, at), "x").lines == ("🚢axb",)


def test_a_place_past_the_end_is_the_end():
    assert Ruler().point(("ab\r\n", "cd"), types.Position(0, 99)) == (0, 2)
    assert Ruler().point(("ab\r\n", "cd"), types.Position(7, 0)) == (1, 2)


@pytest.mark.parametrize(
    ("uri", "windows", "name"),
    [
        ("file:///a%20b/caf%C3%A9%25%40.py", False, "/a b/café%@.py"),
        ("file:///a/@b#c.py", False, "/a/@b#c.py"),
        ("file:///c%3A/Users/x.py", True, "C:/Users/x.py"),
        ("file:///C:/Users/x.py", True, "C:/Users/x.py"),
        ("file://server/share/x.py", True, "//server/share/x.py"),
        ("file://", False, None),
        ("git:/a.py", False, None),
    ],
)
def test_a_uri_names_its_file(uri, windows, name):
    assert file_name(uri, windows) == name
