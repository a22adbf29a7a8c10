"""The tools that these tests offer, and the shared reply cases."""

import json
from pathlib import Path

from ponder_lsp.models.model import ToolSpec
from ponder_lsp.models.text.signatures import Signatures


def spec(name, required, **types):
    properties = {key: {"type": kind} for key, kind in types.items()}
    schema = {"type": "object", "properties": properties, "required": list(types)[:required]}
    return ToolSpec(name, f"Does {name}.", schema)


TOOLS = (
    spec("read_file", 1, file_path="string", start_line="integer", end_line="integer"),
    spec("list_files", 0, path="string"),
    spec("search_files", 1, pattern="string", path="string"),
    spec("write_to_file", 2, file_path="string", content="string"),
    spec(
        "replace_in_file",
        3,
        file_path="string",
        old_string="string",
        new_string="string",
        replace_all="boolean",
    ),
    spec("run_terminal_command", 1, command="string", timeout="number"),
    spec("calculator", 1, expression="string"),
    spec("use_mcp_tool", 2, server_name="string", tool_name="string", arguments="object"),
    spec("finish", 1, answer="string"),
)
ALIASES = {"write_file": "write_to_file", "run_command": "run_terminal_command"}
SIGNATURES = Signatures(TOOLS, ALIASES)

_LINES = (Path(__file__).parents[1] / "cases" / "replies.jsonl").read_text("utf-8").splitlines()
CASES = [json.loads(line) for line in _LINES]
