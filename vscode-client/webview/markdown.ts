/** The model's Markdown, kept inert: no HTML, no image, and no link but one that shows its target. */

import MarkdownIt from "markdown-it";
import { button, element, icon, send } from "./dom";

export const parser = new MarkdownIt({ html: false }).disable("image");
const { rules } = parser.renderer;
rules.link_open = () => "";
rules.link_close = (tokens, index) => {
  let open = index;
  while (tokens[open]?.type !== "link_open") open--;
  const target = String(tokens[open]?.attrGet("href"));
  const isShown = tokens[open + 1]?.content === target || tokens[index]?.markup === "autolink";
  return isShown ? "" : ` (${parser.utils.escapeHtml(target)})`;
};
// The content policy forbids the inline styles that align a table's columns.
rules.th_open = () => "<th>";
rules.td_open = () => "<td>";

const URL = String.raw`https?://[^\s<>()"']*[^\s<>()"'.,;:!?]`;
const PATH = String.raw`(?:[A-Za-z]:)?[\p{L}\p{N}_@%+./\\-]{1,260}\.\p{L}\w{0,9}`;
const LINK = new RegExp(
  String.raw`(?<![\p{L}\p{N}_@%+./\\-])(?:${URL}|(${PATH}):(\d+)(?:[-:]\d+)?)`,
  "gu",
);

export function markdown(className: string, text: string): HTMLElement {
  const made = element("div", `markdown ${className}`);
  made.innerHTML = parser.render(text);
  for (const block of made.querySelectorAll("pre")) {
    const code = block.textContent;
    block.append(
      button("copy quiet", "Copy", () => void navigator.clipboard.writeText(code), icon("copy")),
    );
  }
  const walker = document.createTreeWalker(made, NodeFilter.SHOW_TEXT);
  const texts: Text[] = [];
  while (walker.nextNode()) texts.push(walker.currentNode as Text);
  for (const node of texts) node.replaceWith(linked(node.data));
  return made;
}

/** Text in which each web address and `path:line` can be clicked. */
export function linked(text: string): DocumentFragment {
  const parts = document.createDocumentFragment();
  let done = 0;
  for (const { 0: label, 1: path, 2: line, index } of text.matchAll(LINK)) {
    const link = path
      ? placeLink(label, path, Number(line))
      : Object.assign(element("a", "", label), { href: label });
    parts.append(text.slice(done, index), link);
    done = index + label.length;
  }
  parts.append(text.slice(done));
  return parts;
}

export function placeLink(label: string, path: string, line: number): HTMLElement {
  const link = element("a", "place", label);
  const open = (event: Event) => {
    event.preventDefault();
    send({ type: "open", path, line });
  };
  link.role = "link";
  link.tabIndex = 0;
  link.addEventListener("click", open);
  link.addEventListener("keydown", (event) => {
    if (event.key === "Enter") open(event);
  });
  return link;
}
