"""Writes an action in each form that models use, independently of the product's own writer."""

import json

from ponder_lsp.models.text.parser import parse
from ponder_lsp.models.text.walk import Acted, Answered
from tests.models.specs import SIGNATURES, TOOLS


def _keywords(args, write):
    return ", ".join(f"{name}={write(value)}" for name, value in args.items())


def _raw(value):
    return value if isinstance(value, str) else json.dumps(value)


def _object(name, args, key="arguments", **options):
    return json.dumps({"name": name, key: args}, **options)


def _tool_code(name, args):
    elements = "".join(f"<{key}>{_raw(value)}</{key}>\n" for key, value in args.items())
    return f"<tool_code>\n{name}\n{elements}</tool_code>"


def _qwen(name, args):
    elements = "".join(f"<parameter={k}>\n{_raw(v)}\n</parameter>\n" for k, v in args.items())
    return f"<tool_call>\n<function={name}>\n{elements}</function>\n</tool_call>"


DIALECTS = {
    "tags": lambda n, a: (
        f"<thought>Go.</thought>\n<action>{n}({_keywords(a, json.dumps)})</action>"
    ),
    "tags_python": lambda n, a: f"<thought>Go.</thought><action>{n}({_keywords(a, repr)})</action>",
    "tool_code": _tool_code,
    "tool_code_after_prose": lambda n, a: "Next comes the file.\n\n" + _tool_code(n, a),
    "call": lambda n, a: f"Thought: Go.\nAction: {n}({_keywords(a, json.dumps)})",
    "call_python": lambda n, a: f"Action: {n}({_keywords(a, repr)})",
    "call_marker": lambda n, a: f"Thought: Go.\n[tool_call] {n}({_keywords(a, json.dumps)})",
    "input": lambda n, a: f"Thought: Go.\nAction: {n}\nAction Input: {json.dumps(a, indent=1)}",
    "input_python": lambda n, a: f"Thought: Go.\nAction: {n}\nAction Input: {a!r}",
    "bracket": lambda n, a: f"Thought: Go.\nAction: {n}[{json.dumps(a)}]",
}
LEAKS = {
    "hermes": lambda n, a: f"<tool_call>\n{_object(n, a)}\n</tool_call>",
    "hermes_string": lambda n, a: f"On it.\n<tool_call>{_object(n, json.dumps(a))}</tool_call>",
    "qwen": _qwen,
    "mistral_old": lambda n, a: f"[TOOL_CALLS] [{_object(n, a)}]",
    "mistral_new": lambda n, a: f"[TOOL_CALLS]{n}[ARGS]{json.dumps(a)}",
    "mistral_bare": lambda n, a: f"[{_object(n, a)}]",
    "llama": lambda n, a: _object(n, a, "parameters"),
    "llama_tag": lambda n, a: f"<|python_tag|>{_object(n, a, 'parameters')}",
    "llama_function": lambda n, a: f"<function={n}>{json.dumps(a)}</function>",
    "json_block": lambda n, a: f"```json\n{_object(n, a, indent=2)}\n```",
}
FORMS = DIALECTS | LEAKS


def outcome(reply, native=False):
    """In the shape of a case's `expect`. The toolbox corrects unknown tools and missing values."""
    parsed = parse(reply, SIGNATURES, native=native)
    if isinstance(parsed, Answered):
        return {"final": parsed.answer}
    if isinstance(parsed, Acted):
        action = parsed.actions[0]
        tool = next((tool for tool in TOOLS if tool.name == action.name), None)
        if tool and set(tool.parameters["required"]) <= set(action.arguments):
            if tool.name == "finish":
                return {"final": action.arguments["answer"]}
            return {"tool": action.name, "args": action.arguments}
    return {"retry": True}
