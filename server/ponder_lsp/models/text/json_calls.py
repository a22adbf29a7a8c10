"""Calls written as JSON objects, as Hermes, Mistral and Llama write them."""

from typing import Any

from ponder_lsp.models.text.literals import UnreadableError
from ponder_lsp.models.text.signatures import Action, Signatures
from ponder_lsp.models.values import read_arguments

NAME_KEYS = ("name", "tool", "tool_name", "function", "action")
ARGUMENT_KEYS = ("arguments", "parameters", "args", "input", "action_input")
OTHER_KEYS = ("id", "type", "index", "thought")


def from_json(value: Any, tools: Signatures, marked: bool) -> list[Action]:
    """The calls that this JSON is, or none if it is other data. `marked`: a tag said so."""
    if isinstance(value, dict) and isinstance(value.get("tool_calls"), list):
        value = value["tool_calls"]
    actions = [
        _json_call(v, tools, marked) for v in (value if isinstance(value, list) else [value])
    ]
    return [action for action in actions if action] if all(actions) else []


def _json_call(value: Any, tools: Signatures, marked: bool) -> Action | None:
    if isinstance(value, dict) and isinstance(value.get("function"), dict):
        value = value["function"]
    if not isinstance(value, dict):
        return None
    name_key = next((key for key in NAME_KEYS if isinstance(value.get(key), str)), None)
    if name_key is None:
        return None
    tool = tools[value[name_key]]
    key = next((key for key in ARGUMENT_KEYS if key in value), None)
    others = {k: v for k, v in value.items() if k not in (name_key, key, *OTHER_KEYS)}
    arguments = value[key] if key else others
    is_schema = isinstance(arguments, dict) and "properties" in arguments
    looks_called = name_key == "name" and key in ARGUMENT_KEYS[:2] and isinstance(arguments, dict)
    if not marked and (others or is_schema or not (tool.known or looks_called)):
        return None
    if isinstance(arguments, str):
        if key == "action_input" and not arguments.lstrip().startswith("{"):
            return tool.bind([arguments])
        arguments, problem = read_arguments(arguments)
        if problem:
            raise UnreadableError("its arguments are not one JSON object")
    if not isinstance(arguments, dict | None):
        raise UnreadableError("its arguments are not one JSON object")
    return tool.bind(named=arguments)
