from page import code_block, heading, numbered, teaser
from words import average_length, most_common, reading_minutes, slugify, tokenize, truncate


def test_words():
    assert tokenize("It's 2 Cats!") == ["it's", "2", "cats"]
    assert most_common("the cat and the dog and a cat", 1) == ["cat"]
    assert [average_length(text) for text in ("", " ?! ", "ab cdef")] == [0, 0, 3]
    assert reading_minutes("word " * 700) == 3
    assert slugify("Don't Panic") == "dont-panic"
    assert [truncate("abcdefgh", n) for n in (8, 7, 4)] == ["abcdefgh", "abcd...", "a..."]


def test_page():
    assert heading("Hi", 3) == "### Hi"
    assert code_block("x", "py") == "```py\nx\n```"
    assert numbered(["x", "y", "z"]) == "1. x\n2. y\n3. z"
    assert numbered([]) == ""
    assert teaser("A B", "short") == "## [A B](/posts/a-b)\n\nshort\n\n1 min"
