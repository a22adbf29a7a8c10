import pytest
from hypothesis import given
from hypothesis import strategies as st

from ponder_lsp.workspace.following import flipped, follow, found_again
from ponder_lsp.workspace.hunks import applied, between, restaged
from ponder_lsp.workspace.text import same_lines, split_lines

words = st.lists(st.sampled_from(["a", "a", "b", "c", "", "}", "🚢\f"]), max_size=14)
newlines = st.sampled_from(["\n", "\r\n"])


def lines(text):
    return split_lines(text.replace(" ", "\n") + "\n" if text else "")


@st.composite
def versions(draw, count):
    newline, is_terminated = draw(newlines), draw(st.booleans())
    texts = [newline.join(["top", *draw(words), draw(st.sampled_from("yz"))]) for _ in range(count)]
    return [split_lines(text + newline * is_terminated) for text in texts]


@given(versions(3), st.randoms(use_true_random=False))
def test_accepting_in_any_order_gives_the_proposal_and_undoing_gives_the_base(texts, rng):
    base, first, second = texts
    hunks = restaged(base, between(base, first), second)
    text = base
    for expected in (second, base):
        for id in rng.sample([hunk.id for hunk in hunks], len(hunks)):
            after = applied(text, [hunk for hunk in hunks if hunk.id == id])
            text, hunks = after, flipped(hunks, {id}, text, after)
        assert text == expected


@given(words, words, st.booleans(), st.booleans())
def test_hunks_make_the_text_whatever_its_ends(old, new, old_ends, new_ends):
    old, new = (split_lines("\n".join(w) + "\n" * e) for w, e in ((old, old_ends), (new, new_ends)))

    assert same_lines(applied(old, between(old, new)), new)


@given(versions(4))
def test_a_pending_hunk_always_lies_on_its_own_lines(texts):
    text, wanted, *changes = texts
    hunks = between(text, wanted)
    for after in changes:
        for placed in (found_again(hunks, after), hunks := follow(hunks, text, after)):
            pending = [hunk for hunk in placed if hunk.state == "pending"]
            assert all(same_lines(after[h.start : h.end], h.old) for h in pending)
            assert all(a.end <= b.start for a, b in zip(pending, pending[1:], strict=False))  # noqa: RUF007
            assert all(0 <= h.start <= h.end <= len(after) for h in placed)
        text = after


def test_a_later_edit_keeps_the_ids_of_hunks_that_it_leaves_alone():
    base = lines("a b c d e f")
    one, two = between(base, lines("A b c d e F"))

    hunks = restaged(base, [one, two], lines("A b c d e G"))

    assert hunks[0].id == one.id and hunks[1].id != two.id


def test_changes_that_only_trivial_lines_separate_are_one_hunk():
    assert len(between(lines("a } b"), lines("A } B"))) == 1
    assert len(between(lines("a x b"), lines("A x B"))) == 2


@pytest.mark.parametrize(
    ("base", "proposed", "changes", "expected"),
    [
        ("a b c", "a B c", ["x y a b c z"], "x y a B c z"),
        ("a b c", "a B c", ["A b C"], "A B C"),
        ("a b c", "a B c", ["a q c"], "conflict"),
        ("a b c", "a B c", ["a q c", "z a b c"], "z a B c"),
        ("a b c", "a B c", ["", "a b c"], "a B c"),
        ("a b c", "a B c", ["z a B c"], "accepted"),
        ("a b", "a n b", ["z a n b"], "accepted"),
        ("a b", "a n b", ["a n b", "a b"], "a n b"),
        ("a b c", "a c", ["a c z"], "accepted"),
        ("r x r x r x r x r x r x", "r x r x r Y r x r x r x", ["r x r x r x r x r x"], "conflict"),
    ],
)
def test_a_hunk_follows_a_change_of_the_whole_text(base, proposed, changes, expected):
    text = lines(base)
    hunks = between(text, lines(proposed))
    for change in map(lines, changes):
        text, hunks = change, follow(hunks, text, change)

    if expected in ("conflict", "accepted"):
        assert [hunk.state for hunk in hunks] == [expected]
    else:
        assert [hunk.state for hunk in hunks] == ["pending"]
        assert applied(text, hunks) == lines(expected)


def test_an_insertion_stays_above_a_line_that_is_cut_and_put_back():
    base = lines("a b c")
    hunks = follow(between(base, lines("a n b c")), base, lines("a c"), (1, 2))

    hunks = follow(hunks, lines("a c"), base, (1, 1))

    assert applied(base, hunks) == lines("a n b c")


def test_an_insertion_reported_at_another_repeated_line_counts_as_accepted():
    base, after = lines("a x x b"), lines("a x x x b")

    (hunk,) = follow(between(base, after), base, after, (2, 2))

    assert hunk.state == "accepted"
