"""Counting and tidying words."""

import re
from collections import Counter

WORDS_PER_MINUTE = 230
STOP_WORDS = {"a", "an", "and", "of", "the", "to"}


def tokenize(text):
    return re.findall(r"[a-z0-9']+", text.lower())


def most_common(text, count=3):
    words = [word for word in tokenize(text) if word not in STOP_WORDS]
    return [word for word, _ in Counter(words).most_common(count)]


def average_length(text):
    """The mean length of the words, or 0 for a text with none."""
    words = tokenize(text)
    if not words:
        return 0
    return sum(len(word) for word in words) / len(words)


def reading_minutes(text):
    return max(1, round(len(tokenize(text)) / WORDS_PER_MINUTE))


def slugify(title):
    return "-".join(word.replace("'", "") for word in tokenize(title))


def truncate(text, width):
    """Shorten to at most `width` characters, the three dots included."""
    if len(text) <= width:
        return text
    return text[: width - 3] + "..."
