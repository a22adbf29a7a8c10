"""How each agent is started, in the mode that its own documentation advises for the model."""

import json
import shlex
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from benchmarks.peers.packages import install
from benchmarks.solve.tasks import Task

TIME_LIMIT = 4 * 3600
"""Only against a hang: the cap on calls is what ends an attempt."""
PORT = 8400
URL = f"http://127.0.0.1:{PORT}/v1"
TESTS = f"{shlex.quote(sys.executable)} -m pytest -q"
LITELLM = {"LITELLM_LOCAL_MODEL_COST_MAP": "True", "OPENAI_API_KEY": "x", "OPENAI_API_BASE": URL}


@dataclass(frozen=True)
class Terms:
    """What is the same for every agent."""

    small: bool
    window: int
    calls: int


Launch = tuple[list[str], dict[str, str]]
"""A command, and the variables that it needs."""


def ponder(task: Task, terms: Terms, home: Path) -> Launch:
    variables = {
        "OPENAI_BASE_URL": URL,
        "OPENAI_API_KEY": "x",
        "PONDER_MODEL": "model",
        "PONDER_PROTOCOL": "constrained" if terms.small else "native",
        "PONDER_CONTEXT_TOKENS": str(terms.window),
        "PONDER_STALL_TIMEOUT": str(TIME_LIMIT),
    }
    command = [sys.executable, "-m", "ponder_lsp", "ask", "--apply", "--json", "--allow", TESTS]
    return [*command, task.prompt], variables | ({"PONDER_CHECK": TESTS} if task.visible else {})


def aider(task: Task, terms: Terms, home: Path) -> Launch:
    """Its users add the files to change, so it is told which those are."""
    limits = {"max_input_tokens": terms.window, "litellm_provider": "openai", "mode": "chat"}
    metadata = home / "metadata.json"
    metadata.write_text(json.dumps({"openai/model": limits}))
    mode = "ask" if task.kind == "question" else "whole" if terms.small else "diff"
    command = [str(install("aider")), "--model", "openai/model", "--edit-format", mode]
    command += [
        "--model-metadata-file",
        str(metadata),
        "--timeout",
        str(TIME_LIMIT),
        "--yes-always",
    ]
    command += ["--no-auto-commits", "--no-analytics", "--no-check-update", "--no-gitignore"]
    command += ["--no-show-release-notes", "--no-show-model-warnings", "--no-pretty"]
    command += ["--no-fancy-input", "--no-detect-urls"]
    # By default it would spend its calls on summaries of a history that fits.
    command += ["--max-chat-history-tokens", str(terms.window)]
    if terms.small:
        command += ["--map-tokens", "0"]  # Its FAQ says that the map confuses weak models.
    if task.visible:
        command += ["--test-cmd", TESTS, "--auto-test"]
    return [*command, "--message", task.prompt, *task.relevant_files], LITELLM


def mini(task: Task, terms: Terms, home: Path) -> Launch:
    """A model with no function calling gets its text-based configuration."""
    command = [str(install("mini")), "-m", "openai/model", "-y", "--exit-immediately"]
    command += ["-c", "mini_textbased.yaml" if terms.small else "mini.yaml"]
    command += [
        "-c",
        f"agent.step_limit={terms.calls}",
        "-c",
        f"model.model_kwargs.timeout={TIME_LIMIT}",
    ]
    if terms.small:
        command += ["--model-class", "litellm_textbased"]
    prompt = task.prompt + (f"\n\nThe tests run with `{TESTS}`." if task.visible else "")
    return [*command, "-t", prompt], LITELLM | {
        "MSWEA_CONFIGURED": "true",
        "MSWEA_COST_TRACKING": "ignore_errors",
        "MSWEA_MODEL_RETRY_STOP_AFTER_ATTEMPT": "2",
    }


AGENTS: dict[str, Callable[[Task, Terms, Path], Launch]] = {
    "ponder": ponder,
    "aider": aider,
    "mini": mini,
}
TITLES = {"ponder": "ponder-lsp", "aider": "Aider", "mini": "mini-swe-agent"}
