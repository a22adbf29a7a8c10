"""`python -m benchmarks.solve.validate`: each task fails as given, and passes once solved."""

import tempfile
from pathlib import Path

from benchmarks.solve.tasks import load


def main() -> None:
    for task in (*load("scored"), *load("tuning")):
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch, "project")
            task.lay_out(folder)
            pasted = [source.read_text() for source in task.sources]
            if task.passes(folder, pasted):
                raise SystemExit(f"{task.name} passes with no work done.")
            task.solve(folder)
            if not task.right and not task.passes(folder, []):
                raise SystemExit(f"{task.name} fails with its reference solution.")
    print("Every task is sound.")


if __name__ == "__main__":
    main()
