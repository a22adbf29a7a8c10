"""Walks a reply's markers from the left.

The first action or answer that is meant decides, so what a model invents after it is never used.
"""

import re
from dataclasses import dataclass

from ponder_lsp.models.text.actions import LINE_START, Reader, label
from ponder_lsp.models.text.json_calls import from_json
from ponder_lsp.models.text.literals import Cursor, UnreadableError, literal
from ponder_lsp.models.text.quoting import Setting, is_meant
from ponder_lsp.models.text.signatures import Action, Signatures
from ponder_lsp.models.text.thinking import FENCE, outside_code

MAX_QUOTED = 50
"""Actions that a reply may show before the rest is taken as prose. It keeps the parse linear."""

LEAKS = (
    rf"(?P<fence>{FENCE})"
    r"|^(?P<aside><think>)|(?P<tag><tool_call>)|(?P<function><function=)"
    r"|(?P<token>\[TOOL_CALLS\]|<\|python_tag\|>)"
    r"""|^[ \t]{0,12}(?P<json>(?:\[\s{0,20})?\{(?=\s{0,20}["']))"""
)
DIALECTS = (
    r"|(?P<dialect_tag>(?i:<action>|<tool_code>))|(?P<marker>\[tool_call\])"
    r"|(?P<thought_tag>(?i:<thought>))|(?P<final_tag>(?i:<final_answer>))"
    rf"|^{LINE_START}(?P<thought>{label('thought')})|(?<!\w)(?P<final>{label('final answer')})"
    rf"|(?<!\w)(?P<action>{label('action')})"
)
# The guard passes over ordinary text several times faster than trying each form would.
MARKERS = {
    True: re.compile(rf"(?=[<\[]|^)(?:{LEAKS})", re.M),
    False: re.compile(LEAKS + DIALECTS, re.M),
}
INVENTED = re.compile(
    rf"{LINE_START}{label('observation|thought|action|result|tool (?:result|output|response)')}"
    r"|(?i:<(?:observation|thought|think|action|result|output|tool_\w+)>)"
    r"|\[TOOL_(?:RESULTS|CALLS)\]|<function=|<\|\w+\|>|</s>"
)
CALL_AHEAD = re.compile(
    r"[\s`*]{0,20}(?:(?:json|python|xml)\n\s{0,20})?"
    r"(?:[{\[]|<function=|\Z|(?P<name>[A-Za-z_][\w.-]{0,63})"
    r"(?P<opens>[(\[{]|\n\s{0,20}<|>\s{0,20}(?:[<{]|\Z)"
    rf"|[`*]{{0,3}}\s{{0,20}}(?:#{{1,4}} |- )?{label('action[ _]input')})?)"
)
JSON_NAME = re.compile(r"""[\[{\s]{1,40}["']name["']\s{0,9}:\s{0,9}["']([\w.-]{1,64})["']""")
FRAME = re.compile(rf"{FENCE}|(?i:</?thought>|</?tool_call>)|^{LINE_START}{label('thought')}", re.M)
GAP = re.compile(r"[ \t`*.;]*(?:\s*</tool_call>)?")
BETWEEN_CALLS = re.compile(r"[\s;,]*(?:</tool_call>\s*)?")


@dataclass(frozen=True)
class Acted:
    thought: str
    actions: tuple[Action, ...]
    end: int
    settled: bool = True
    """No text that is still to come can change this reading."""
    reasoning: str = ""


@dataclass(frozen=True)
class Answered:
    thought: str
    answer: str
    end: int = 0
    """Where a marked answer's closing tag ends."""
    reasoning: str = ""


@dataclass(frozen=True)
class Malformed:
    fault: str
    reasoning: str = ""


Parsed = Acted | Answered | Malformed


class Walk:
    def __init__(self, text: str, tools: Signatures, native: bool, ended: bool) -> None:
        self.text, self.tools = text, tools
        self.native, self.ended = native, ended
        self.fence: re.Match[str] | None = None
        self.prose_from = 0
        """Where the last marked thought ends."""
        self.thinking = False
        self.thought_open = False

    def run(self) -> Parsed:
        at, attempts = 0, 0
        while attempts < MAX_QUOTED and (marker := MARKERS[self.native].search(self.text, at)):
            at, kind = marker.end(), marker.lastgroup or ""
            if kind == "fence":
                self._toggle_fence(marker)
                continue
            if kind == "aside":
                outcome: Parsed | int = at if self.fence else self.text.find("</think>", at)
                attempts += 1
            elif kind in ("thought", "thought_tag"):
                outcome = self._thought(marker, kind)
                attempts += kind == "thought_tag"
            elif kind in ("final", "final_tag"):
                outcome, attempts = self._final(marker, kind), attempts + 1
            elif self._is_call_ahead(marker, kind):
                outcome, attempts = self._action(marker, kind), attempts + 1
            else:
                continue
            if not isinstance(outcome, int):
                return outcome
            at = max(at, outcome)
        if self.thinking or not self.text.strip():
            return Malformed("it has neither an action nor an answer")
        return Answered("", self.text.strip())

    def _toggle_fence(self, marker: re.Match[str]) -> None:
        if self.fence is None:
            self.fence = marker
        elif marker[0].strip().startswith(re.split("[^`~]", self.fence[0].strip())[0]):
            self.fence = None if not marker[0].strip("`~ \t") else self.fence

    def _thought(self, marker: re.Match[str], kind: str) -> int:
        """A thought counts as marked only where it opens the reply, fenced or not."""
        opens = (
            not self.thinking and not FRAME.sub("", self.text[: min(marker.start(), 500)]).strip()
        )
        if opens or (self.fence is None and kind == "thought"):
            self.thinking = True
        if kind == "thought":
            if opens:
                line_end = self.text.find("\n", marker.end())
                self.prose_from = len(self.text) if line_end < 0 else line_end
            return marker.end()
        if self.fence and not opens:
            return marker.end()
        closer = re.compile("(?i)</thought>").search(self.text, marker.end())
        self.thought_open = closer is None
        if closer and (opens or self.thinking):
            self.prose_from = closer.end()
        return closer.end() if closer else marker.end()

    def _final(self, marker: re.Match[str], kind: str) -> Parsed | int:
        at = marker.start(kind)
        lead = self._line_before(at)
        shown = self.fence is not None and self._prose(self.fence.start())
        if shown or lead.endswith(("`", '"', "'")):
            return marker.end()
        thought = self._thought_before(at)
        if kind == "final":
            if lead and not (self.thinking and lead.endswith((".", "!", "?"))):
                return marker.end()
            answer = self.text[marker.end() :].strip()
            answer = answer.removesuffix("```").strip() if self.fence else answer
            return Answered(thought, answer) if answer else Malformed("its answer is empty")
        closer = outside_code(self.text, r"(?i:</final_answer>)(?=[ \t]*(?:\n|\Z))", marker.end())
        end = closer.start() if closer else self.text.rfind("</final_answer>", marker.end())
        if end < 0:
            return marker.end() if lead else Malformed("its answer has no closing tag")
        after = end + len("</final_answer>")
        if lead and self.text[after:].partition("\n")[0].strip():
            return after
        answer = self.text[marker.end() : end].strip()
        return Answered(thought, answer, after) if answer else Malformed("its answer is empty")

    def _is_call_ahead(self, marker: re.Match[str], kind: str) -> bool:
        """Prose may name a tag, or have a line such as "Action: restart the server"."""
        if kind == "json":
            return True
        at = marker.start(kind)
        alone = self.text[max(0, at - 1) : at] in ("", "\n")
        ahead = CALL_AHEAD.match(self.text, marker.end())
        if kind != "action" and alone and self.text[marker.end() : marker.end() + 1] != " ":
            return True
        if not (ahead and ahead["name"]):
            return bool(ahead)
        return bool(ahead["opens"]) or self.tools[ahead["name"]].known

    def _action(self, marker: re.Match[str], kind: str) -> Parsed | int:
        at = marker.start(kind)
        cursor = Cursor(self.text, at)
        actions: list[Action] = []
        fault = None
        try:
            actions = self._read(cursor, marker, kind)
        except UnreadableError as error:
            fault = str(error)
        if kind == "json" and not actions:
            name = JSON_NAME.match(self.text, at)
            if not (fault and name and self.tools[name[1]].known):
                return marker.end() if fault else cursor.at
        end = self._block_end(marker.end()) if fault else cursor.at
        setting, invented = self._setting(at, end, kind, broken=bool(fault))
        if not is_meant(setting):
            return marker.end() if fault else end
        if fault:
            return Malformed(fault)
        if self.native:
            try:
                actions += self._following(cursor)
            except UnreadableError as error:
                return Malformed(str(error))
        plain = not (setting.before or setting.in_sentence or self.thought_open)
        settled = invented or len(self.text) - end > 2000 or (plain and self.thinking)
        return Acted(self._thought_before(at), tuple(actions), end, settled)

    def _read(self, cursor: Cursor, marker: re.Match[str], kind: str) -> list[Action]:
        reader = Reader(cursor, self.tools, self.ended)
        cursor.at = marker.start(kind) if kind in ("json", "function") else marker.end()
        if kind == "json":
            return from_json(literal(cursor), self.tools, marked=False)
        if kind in ("tag", "dialect_tag"):
            return reader.enclosed(marker[0].replace("<", "</"))
        return reader.actions()

    def _following(self, cursor: Cursor) -> list[Action]:
        """Parallel calls, which stand right after the first."""
        actions: list[Action] = []
        while cursor.match(BETWEEN_CALLS):
            if cursor.sees("{"):
                more = from_json(literal(cursor), self.tools, marked=False)
            else:
                marker = MARKERS[True].match(self.text, cursor.at)
                kind = marker.lastgroup if marker else None
                more = (
                    self._read(cursor, marker, kind)
                    if marker and kind in ("tag", "function", "token", "json")
                    else []
                )
            if not more:
                break
            actions += more
        return actions

    def _block_end(self, at: int) -> int:
        """Where an unreadable action ends, as far as one can tell."""
        closer = re.compile(rf"\n(?={FENCE})", re.M).search(self.text, at) if self.fence else None
        return closer.start() if closer else len(self.text)

    def _setting(self, at: int, end: int, kind: str, broken: bool) -> tuple[Setting, bool]:
        lead = self._line_before(at)
        gap = GAP.match(self.text, end)
        rest = self.text[gap.end() if gap else end :][:2000]
        after = re.sub(rf"\A(?:\s*(?:{FENCE}))+", "", rest, flags=re.M).strip()
        invented = bool(INVENTED.match(after)) or (kind == "json" and after.startswith(("{", "[{")))
        in_code = self.fence is not None or lead.endswith(("`", '"', "'")) or lead.startswith(">")
        sentence = bool(lead.strip("`*#- "))
        setting = Setting(
            before=self._prose(self.fence.start() if self.fence else at),
            after="" if invented else after,
            in_code=in_code,
            in_sentence=sentence,
            sentence_goes_on=(broken and kind == "action")
            or (not invented and bool(rest.partition("\n")[0].strip())),
            doubtful=kind == "json" or (self.native and in_code),
        )
        return setting, invented

    def _line_before(self, at: int) -> str:
        start = self.text.rfind("\n", 0, at) + 1
        line = self.text[start:at]
        return re.split("(?i)</thought>|<tool_call>", line)[-1].strip().lstrip("#").strip()

    def _prose(self, at: int) -> str:
        return FRAME.sub("", self.text[self.prose_from : at]).strip("`*#- \t\n")

    def _thought_before(self, at: int) -> str:
        return FRAME.sub("", self.text[:at]).strip().rstrip("#-").strip()
