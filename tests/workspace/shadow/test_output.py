from itertools import pairwise

from hypothesis import given, settings
from hypothesis import strategies as st

from ponder_lsp.workspace.shadow.output import HEAD, TAIL, Capture

KEY = "sk-sk-1234é5678"
PIECES = [KEY, "sk-", "sk-sk-12", "é", "x", "\n", "\x1b[1;31m", "\x1b]8;;url\x1b\\", "\x1b(B", "\a"]


def captured(chunks, swaps=None):
    capture = Capture(swaps or {})
    for chunk in chunks:
        capture.add(chunk)
    capture.close()
    return capture.take()


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(st.lists(st.sampled_from(PIECES), max_size=12), st.lists(st.integers(0, 150), max_size=20))
def test_keys_and_escapes_go_wherever_the_chunks_are_cut(pieces, cuts):
    data = "".join(pieces).encode()
    edges = [0, *sorted(cuts), len(data) + 150]
    chunks = [data[start:end] for start, end in pairwise(edges)]
    plain = "".join(piece for piece in pieces if piece[0] not in "\x1b\a")
    assert captured(chunks, {KEY: "[key]"}) == plain.replace(KEY, "[key]").rstrip()


def test_a_key_that_colour_splits_is_still_hidden():
    assert captured([f"{KEY[:4]}\x1b[31m{KEY[4:]}".encode()], {KEY: "[key]"}) == "[key]"


def test_long_output_keeps_its_head_and_tail_and_no_piece_of_a_key():
    text = captured([("a" * (HEAD - 8) + KEY + "b" * 50_000 + "end").encode()], {KEY: "[key]"})
    head, gap, tail = text.split("\n")
    assert head.endswith("a[key]bbb")
    assert gap == f"[{50_000 - TAIL:,} characters left out]"
    assert tail.endswith("bend")


def test_a_progress_bar_leaves_its_last_state_and_bad_bytes_a_mark():
    assert captured([b"1%\r50%\rdone\r\nok \xff\r\n"]) == "done\nok \ufffd"
