"""Reads one action from where it starts, in whichever form it is written."""

import re
from dataclasses import dataclass
from typing import Any

from ponder_lsp.models.text.elements import PLAIN, QWEN, read_elements
from ponder_lsp.models.text.json_calls import from_json
from ponder_lsp.models.text.literals import (
    KEYWORD,
    QUOTE,
    UNFINISHED,
    Cursor,
    UnreadableError,
    argument_list,
    literal,
)
from ponder_lsp.models.text.signatures import Action, Signature, Signatures


def label(words: str) -> str:
    """A pattern for `Words:`, perhaps numbered or in bold."""
    return rf"(?:\*\*|__)?(?i:{words})(?: ?\d{{1,3}})?(?:(?:\*\*|__)[:：]|[:：](?:\*\*|__(?=\s))?)"


LINE_START = r"[ \t]{0,12}(?:#{1,4} )?"
OBSERVATION = rf"{LINE_START}{label('observation')}"
NEXT_TURN = rf"{LINE_START}{label('observation|thought|action|final answer')}"

WRAPPING = re.compile(r"\s*(?:```[\w-]{0,20}[ \t]*\n\s*|[`*]{1,3})?")
UNWRAPPING = re.compile(r"[\s`;]*")
NAME = re.compile(r"[A-Za-z_][\w.-]{0,63}(?<!\.)")
FUNCTION = re.compile(r"<function=([\w.-]{1,64})>")
MISTRAL_ARGUMENTS = re.compile(r"(?:\[CALL_ID\]\w{0,64})?\[ARGS\]|[ \t]*(?=\{)")
OPENER = re.compile(r"[ \t]?([(\[])")
INPUT = re.compile(rf"[`*.,]{{0,3}}\s*(?:#{{1,4}} |- )?{label('action[ _]input')}")
LINE_END = re.compile(rf"[ \t`*.;]{{0,20}}(?:\n|\Z|</|{OBSERVATION})")
REMARK = re.compile(rf"""[ \t`*.;]{{0,20}}(?:#|//|<|{OBSERVATION})|[^"'()\[\]{{}}\n]*(?:\n|\Z)""")
FENCED = re.compile(r"\s*(`{3,20})[\w-]{0,20}[ \t]*\n")
OBJECT = re.compile(r"""\s*\{\s*(?:["'}]|\w{1,64}:|\Z)""")
BRACKETS = re.compile(rf"\\\[|\\\](?!\n|\Z)|[\[\]]|\n(?:{OBSERVATION}|</think>)?")
RAW_ENDS = {
    "answer": re.compile(rf"\n{OBSERVATION}|\n```"),
    "command": re.compile(rf"\n(?:[ \t]*\n|```|{NEXT_TURN})"),
}
NEWLINE = re.compile(r"\n")


@dataclass
class Reader:
    cursor: Cursor
    tools: Signatures
    ended: bool
    """No more text will come, so the end of the text ends whatever runs up to it."""

    def actions(self) -> list[Action]:
        """Several only where they stand in one JSON list."""
        cursor = self.cursor
        cursor.match(WRAPPING)
        if cursor.sees("{", "["):
            if actions := from_json(literal(cursor), self.tools, marked=True):
                return actions
            raise UnreadableError('it needs a "name" and an "arguments" object')
        if function := cursor.match(FUNCTION):
            return [self._function(self.tools[function[1]])]
        if not (name := cursor.match(NAME)):
            raise cursor.unexpected("a tool's name")
        return [self._named(self.tools[name[0]])]

    def enclosed(self, closer: str) -> list[Action]:
        actions = self.actions()
        self.cursor.match(UNWRAPPING)
        # A server's stop sequence may eat the last tag. The action is whole without it.
        if self.ended and closer.startswith(self.cursor.text[self.cursor.at :]):
            self.cursor.at = len(self.cursor.text)
        else:
            self.cursor.expect(closer)
        return actions

    def _named(self, tool: Signature) -> Action:
        cursor = self.cursor
        if cursor.match(MISTRAL_ARGUMENTS):
            return tool.bind([literal(cursor)])
        if opener := cursor.match(OPENER):
            return self._call(tool) if opener[1] == "(" else self._bracket(tool)
        if cursor.match(INPUT):
            return self._input(tool)
        if any(pattern.match(cursor.text, cursor.at) for pattern in (PLAIN.element, PLAIN.ends)):
            if not re.compile(r"\s*<observation>").match(cursor.text, cursor.at):
                return read_elements(cursor, tool, PLAIN, self.ended)
        elif OBJECT.match(cursor.text, cursor.at):
            return tool.bind([literal(cursor)])
        rest = cursor.text[cursor.at : cursor.at + 200]
        if re.match(rf"[\s`*]*\n{OBSERVATION}", rest) or (self.ended and not rest.strip("`* \n")):
            return tool.bind()
        raise cursor.unexpected("the tool's arguments")

    def _function(self, tool: Signature) -> Action:
        if not OBJECT.match(self.cursor.text, self.cursor.at):
            return read_elements(self.cursor, tool, QWEN, self.ended)
        action = tool.bind([literal(self.cursor)])
        self.cursor.expect("</function>")
        return action

    def _call(self, tool: Signature) -> Action:
        action = tool.bind(*argument_list(self.cursor, ")"))
        # More code on the line means that an unescaped quote ended a string too soon.
        if not REMARK.match(self.cursor.text, self.cursor.at):
            raise self.cursor.unexpected("the end of the action (escape quotes in a string)")
        return action

    def _bracket(self, tool: Signature) -> Action:
        cursor, start = self.cursor, self.cursor.at
        if action := self._structured(tool, "]"):
            return action
        depth, last, balanced = 1, None, None
        for found in BRACKETS.finditer(cursor.text, start):
            if found[0].startswith("\n") and (
                found[0] != "\n" or (balanced and tool.name != "finish")
            ):
                break
            depth += {"[": 1, "]": -1}.get(found[0], 0)
            cursor.at = found.end()
            balanced = balanced or (cursor.at if depth == 0 else None)
            if found[0] == "]" and self._line_ends():
                last = cursor.at
                if balanced:
                    break
        # An answer may leave a bracket open. In a path or a command, that is a cut.
        if not balanced and not (last and self.ended and tool.name == "finish"):
            raise UnreadableError(f"{UNFINISHED}, or its brackets do not balance (use JSON then)")
        if not last or last < (balanced or 0):
            raise UnreadableError("text follows its closing bracket")
        cursor.at = last
        return _raw(tool, cursor.text[start : last - 1])

    def _input(self, tool: Signature) -> Action:
        cursor = self.cursor
        fence = FENCED.match(cursor.text, cursor.at)
        if fence and (tool.name != "finish" or OBJECT.match(cursor.text, fence.end())):
            cursor.at = fence.end()
            if action := self._structured(tool, None):
                cursor.match(UNWRAPPING)
                return action
            end = cursor.text.find(f"\n{fence[1]}", fence.end() - 1)
            if end < 0:
                raise UnreadableError(UNFINISHED)
            cursor.at = end + 1 + len(fence[1])
            return _raw(tool, cursor.text[fence.end() : end])
        cursor.skip()
        if re.compile(OBSERVATION).match(cursor.text, cursor.at):
            return tool.bind()
        start = cursor.at
        if cursor.sees("`{"):
            cursor.at += 1
        if action := self._structured(tool, None):
            return action
        cursor.at = self._raw_end(tool, start)
        written = cursor.text[start : cursor.at].strip()
        if tool.name != "finish" and (code := re.fullmatch(r"`([^`]*)`", written)):
            written = code[1]
        return _raw(tool, "" if written in ("None", "N/A") and tool.name != "finish" else written)

    def _raw_end(self, tool: Signature, start: int) -> int:
        text = self.cursor.text
        fenced = text.startswith("```", start)
        for found in RAW_ENDS.get(tool.first or "", NEWLINE).finditer(text, start):
            if tool.name == "finish" and found[0] == "\n```":
                fenced = not fenced
            elif not fenced:
                return found.start()
        if not self.ended:
            raise UnreadableError(UNFINISHED)
        # An odd fence at the very end closes one that was opened around the whole reply.
        stripped = text.rstrip()
        return len(stripped) - 3 if fenced and stripped.endswith("\n```") else len(text)

    def _structured(self, tool: Signature, closer: str | None) -> Action | None:
        """JSON or quoted arguments. None, with the cursor unmoved, if this is raw text."""
        cursor, start = self.cursor, self.cursor.at
        keyword = KEYWORD.match(cursor.text, start)
        is_object = OBJECT.match(cursor.text, start)
        is_named = keyword and keyword[1] in tool.types
        if not (is_object or is_named or QUOTE.match(cursor.text, start)):
            return None
        try:
            positional, named = argument_list(cursor, closer) if closer else self._line()
            whole = self._line_ends() or (is_object and tool.name != "finish")
            if whole and not _is_answer_itself(tool, positional, cursor, closer):
                return tool.bind(positional, named)
        except UnreadableError as error:
            cut = str(error) == UNFINISHED and not (closer and self.ended)
            meant = re.compile(r"\s*\{\s*.answer").match(cursor.text, start)
            if meant if tool.name == "finish" else (is_object or is_named or cut):
                raise
        cursor.at = start
        return None

    def _line(self) -> tuple[list[Any], dict[str, Any]]:
        """Arguments with no closing bracket: one literal, or a list of them on one line."""
        cursor = self.cursor
        start = cursor.at
        if not KEYWORD.match(cursor.text, start):
            value = literal(cursor)
            if isinstance(value, dict) or not cursor.sees(","):
                return [value], {}
        end = cursor.text.find("\n", start)
        cursor.at = len(cursor.text) if end < 0 else end
        return argument_list(Cursor(cursor.text[start : cursor.at] + ")"), ")")

    def _line_ends(self) -> bool:
        found = LINE_END.match(self.cursor.text, self.cursor.at)
        return bool(
            found and (self.ended or found.end() < len(self.cursor.text) or "\n" in found[0])
        )


def _is_answer_itself(
    tool: Signature, values: list[Any], cursor: Cursor, closer: str | None
) -> bool:
    """An answer may well be JSON, or open with a quotation."""
    if tool.name != "finish" or not values:
        return False
    if isinstance(values[0], dict):
        return "answer" not in values[0]
    rest = cursor.text[cursor.at :].strip("`\n ")
    return len(values) > 1 or bool(not closer and rest and not re.match(OBSERVATION, rest))


def _raw(tool: Signature, written: str) -> Action:
    return tool.bind([written.strip()] if written.strip() else [])
