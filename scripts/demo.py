"""Installs ponder-lsp, and has it fix the bug in a copy of examples/shop.

Further arguments go to `ponder-lsp ask`, such as `--model NAME`.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from venv_setup import BIN, ROOT, install

PROMPT = "A test in test_cart.py fails. Fix the bug in cart.py."
TESTS = [sys.executable, "-m", "unittest", "-q"]
PROVIDER = """
from pathlib import Path
from ponder_lsp.models.endpoint import resolve
from ponder_lsp.settings.loading import load
from ponder_lsp.settings.project import Decisions
settings = load(None, Decisions(Path()), {}).settings
has_key = settings.keys.keys() - settings.addresses.keys()
is_set = has_key or settings.provider or settings.base_url or settings.model
print(resolve(settings).provider if is_set else "none")
"""


def main() -> int:
    install()
    found = subprocess.run([BIN / "python", "-c", PROVIDER], capture_output=True, text=True)
    provider, options = found.stdout.strip(), sys.argv[1:]
    if provider in ("none", "local") or any("local" in option for option in options):
        install("local")
    if provider == "none" and not options:
        options = ["--model", "local"]
        print("No key was found, so this uses the embedded SmolLM2 1.7B: only a demonstration.")
        print(f"For real work, choose a model with: {BIN / 'ponder-lsp'} setup")
    with tempfile.TemporaryDirectory() as scratch:
        project = shutil.copytree(ROOT / "examples/shop", Path(scratch, "shop"))
        print(f"\nIn a copy of examples/shop: {PROMPT}\n", flush=True)
        check = " ".join([f'"{TESTS[0]}"', *TESTS[1:]])
        asked = subprocess.run(
            [BIN / "ponder-lsp", "ask", "-C", project, "--apply", *options, PROMPT],
            env=os.environ | {"PONDER_CHECK": check},
            stdin=subprocess.DEVNULL,
        )
        if asked.returncode:
            return asked.returncode
        print("\nThe example's tests, on disk:", flush=True)
        return subprocess.run(TESTS, cwd=project).returncode


if __name__ == "__main__":
    sys.exit(main())
