"""Writes a benchmark's figures into docs/performance.md, between a pair of markers."""

import os
import platform
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

import psutil

ROOT = Path(__file__).resolve().parent.parent
PAGE = ROOT / "docs" / "performance.md"


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """A Markdown table whose first column holds the labels."""
    rule = ["---", *["---:"] * (len(header) - 1)]
    return "\n".join(f"| {' | '.join(map(str, row))} |" for row in (header, rule, *rows))


def figure(value: float) -> str:
    """As many digits as a timing can bear."""
    return f"{value:,.0f}" if value >= 100 else f"{value:.1f}" if value >= 1 else f"{value:.2f}"


def machine() -> str:
    """The hardware, and how busy it has been."""
    details = Path("/proc/cpuinfo")
    named = details.exists() and re.search(r"model name\s*: (.*)", details.read_text())
    processor = named[1] if named else platform.machine()
    memory = psutil.virtual_memory().total / 2**30
    return (
        f"{processor}, {os.cpu_count()} cores, {memory:.0f} GiB, {platform.system()}, "
        f"Python {platform.python_version()}; load average {psutil.getloadavg()[1]:.1f}."
    )


def publish(section: str, text: str, page: Path = PAGE) -> None:
    """Print `text`, and put it between `<!-- section -->` and `<!-- /section -->`."""
    print(text, end="\n\n")
    opening, closing = f"<!-- {section} -->", f"<!-- /{section} -->"
    block = f"{opening}\n\n{text.strip()}\n\n{closing}"
    pattern = f"{re.escape(opening)}.*?{re.escape(closing)}"
    old = page.read_text(encoding="utf-8")
    new, found = re.subn(pattern, lambda _: block, old, flags=re.DOTALL)
    if not found:
        raise SystemExit(f"{page} has no place for these figures. Add {opening} and {closing}.")
    page.write_text(new, encoding="utf-8")
