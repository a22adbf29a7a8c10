"""An editor's buffer, by the letter of the LSP specification. It shares no code with the server."""

import re
from dataclasses import dataclass

CODECS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}
BREAK = re.compile(r"\r\n|\r|\n")


@dataclass
class Buffer:
    text: str
    encoding: str = "utf-16"
    version: int = 1
    bom: bool = False
    codec: str = "utf-8"

    def position(self, offset):
        codec, size = CODECS[self.encoding]
        lines = BREAK.split(self.text[:offset])
        return {"line": len(lines) - 1, "character": len(lines[-1].encode(codec)) // size}

    def offset(self, position):
        codec, size = CODECS[self.encoding]
        starts = [0, *(match.end() for match in BREAK.finditer(self.text))]
        if position["line"] >= len(starts):
            return len(self.text)
        start = starts[position["line"]]
        line = BREAK.split(self.text[start:], maxsplit=1)[0]
        return start + len(line.encode(codec)[: position["character"] * size].decode(codec))

    def change(self, start, end, text):
        """Make a change, and return it as `didChange` reports it."""
        place = {"start": self.position(start), "end": self.position(end)}
        self.text = self.text[:start] + text + self.text[end:]
        return {"range": place, "text": text}

    def apply(self, edits):
        spans = [
            (self.offset(e["range"]["start"]), self.offset(e["range"]["end"]), i, e["newText"])
            for i, e in enumerate(edits)
        ]
        spans.sort(reverse=True)
        assert all(b[1] <= a[0] for a, b in zip(spans, spans[1:], strict=False)), "edits overlap"  # noqa: RUF007
        return [self.change(start, end, text) for start, end, _, text in spans]
