"""Times the discovery of secrets in a large repository, and redaction with many values."""

import asyncio
import secrets
import subprocess
import tempfile
import time
from collections.abc import Awaitable
from pathlib import Path

from ponder_lsp.settings.secret_values import Secret
from ponder_lsp.settings.secrets import Secrets
from ponder_lsp.workspace.workspace import Workspace

FILE_COUNT, COMMIT_COUNT = 50_000, 5_000
SOURCE = "def add(first, second):\n    return first + second  # The sum.\n" * 20


def create_repository(root: Path, project_file_count: int) -> None:
    for number in range(FILE_COUNT):
        top = "src" if number < project_file_count else "node_modules"
        path = root / top / f"p{number // 1_000}" / f"m{number // 10}" / f"f{number}.js"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(SOURCE)
    (root / ".env").write_text(f"A_TOKEN={secrets.token_hex(16)}\n")
    commits = "".join(
        f"commit refs/heads/main\ncommitter A <a@example.invalid> {number} +0000\ndata 0\n"
        f"M 644 inline d{number % 50}/{'secrets.yaml' if number % 100 == 0 else number}\n"
        f"data 40\ntoken: {secrets.token_hex(16)}\n\n"
        for number in range(COMMIT_COUNT)
    )
    subprocess.run(["git", "init", "-q", "-b", "main"], cwd=root, check=True)
    subprocess.run(["git", "fast-import", "--quiet"], cwd=root, input=commits.encode(), check=True)


async def measure_scan(label: str, scan: Awaitable[None]) -> None:
    task, start, max_pause = asyncio.ensure_future(scan), time.perf_counter(), 0.0
    while not task.done():
        tick = time.perf_counter()
        await asyncio.wait([task], timeout=0.001)
        max_pause = max(max_pause, time.perf_counter() - tick)
    await task
    elapsed = time.perf_counter() - start
    print(f"  {label}: {elapsed * 1e3:.0f} ms, longest event loop pause {max_pause * 1e3:.0f} ms")


async def measure_discovery(root: Path) -> None:
    scanner, redaction = Workspace([root]).secret_scanner, Secrets()
    for label, is_full, history in (
        ("prompt", False, False),
        ("command", True, False),
        ("git command", True, True),
    ):
        for order in ("first", "later"):
            await measure_scan(f"{order} {label}", scanner.scan(redaction, is_full, history))


def measure_redaction(value_count: int) -> None:
    values = [f"sk_live_{secrets.token_hex(12)}" for _ in range(value_count)]
    redaction = Secrets()
    redaction.add(Secret(value, "A_TOKEN") for value in values)
    for megabytes in (1, 10):
        blocks = range(megabytes * 1_000_000 // len(SOURCE))
        text = "".join(SOURCE + values[number % value_count] for number in blocks)
        start = time.perf_counter()
        redaction.hide(text)
        print(f"{value_count} values, {megabytes} MB: {(time.perf_counter() - start) * 1e3:.0f} ms")


def main() -> None:
    for project_file_count in (5_000, FILE_COUNT):
        with tempfile.TemporaryDirectory() as directory:
            create_repository(Path(directory).resolve(), project_file_count)
            print(f"{project_file_count} of {FILE_COUNT} files outside node_modules")
            asyncio.run(measure_discovery(Path(directory).resolve()))
    for value_count in (10, 1_000, 10_000):
        measure_redaction(value_count)


if __name__ == "__main__":
    main()
