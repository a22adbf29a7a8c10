"""Renders an article as Markdown."""

from words import reading_minutes, slugify, truncate


def heading(title, level=1):
    return "#" * level + " " + title


def link(title):
    return f"[{title}](/posts/{slugify(title)})"


def code_block(code, language=""):
    return f"```{language}\n{code}\n```"


def numbered(items):
    """A numbered list that starts at 1."""
    return "\n".join(f"{number}. {item}" for number, item in enumerate(items, 1))


def teaser(title, body):
    parts = [heading(link(title), 2), truncate(body, 20), f"{reading_minutes(body)} min"]
    return "\n\n".join(parts)
