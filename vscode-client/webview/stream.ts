/** A reply as it streams. Only its unfinished end is drawn again, so the work stays linear. */

import { element } from "./dom";
import { markdown, parser } from "./markdown";

const LONGEST_TAIL = 4000;

export class Stream {
  private tail: HTMLElement = element("div", "");
  private text = "";
  readonly element = element("div", "stream", this.tail);

  add(text: string): void {
    this.text += text;
  }

  draw(): void {
    const [settled, rest] = split(this.text);
    this.text = rest;
    if (settled) this.tail.before(markdown("", settled));
    const tail = markdown("", rest);
    this.tail.replaceWith(tail);
    this.tail = tail;
  }
}

/** The blocks that can no longer change, and the rest. */
function split(text: string): [string, string] {
  const last = parser.parse(text, {}).findLast(({ level, map }) => level === 0 && map);
  const lines = text.split("\n");
  const start = last?.map?.[0] ?? 0;
  const rest = lines.slice(start).join("\n");
  if (rest.length <= LONGEST_TAIL) return [lines.slice(0, start).join("\n"), rest];
  // One very long block is cut, and a code block that is still open goes on in the next piece.
  const cut = text.lastIndexOf("\n") + 1;
  if (text.length - cut > LONGEST_TAIL) return [text, ""];
  const isOpen = last?.type === "fence" && !text.slice(0, cut).trimEnd().endsWith(last.markup);
  return [text.slice(0, cut), (isOpen ? `${last.markup}\n` : "") + text.slice(cut)];
}
