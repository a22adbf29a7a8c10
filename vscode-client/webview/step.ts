/** One action, with what it printed and observed folded under it. */

import type { EventOf } from "../src/protocol";
import { element, icon } from "./dom";
import { linked, placeLink } from "./markdown";

const LIVE_CHARACTERS = 4000;
const TOOLS: Record<string, [icon: string, verb: string] | undefined> = {
  read_file: ["file", "Read"],
  list_files: ["folder", "List"],
  search_files: ["search", "Search"],
  write_to_file: ["new-file", "Write"],
  replace_in_file: ["edit", "Edit"],
  move_file: ["arrow-right", "Move"],
  delete_file: ["trash", "Delete"],
  run_terminal_command: ["terminal", "Run"],
  check: ["beaker", "Check"],
  background_command: ["terminal", "Watch"],
  lookup: ["references", "Look up"],
  diagnostics: ["warning", "Problems"],
  search_web: ["globe", "Search the web"],
  fetch_url: ["globe", "Fetch"],
  calculator: ["symbol-operator", "Calculate"],
  use_mcp_tool: ["plug", "Use"],
  ask_user: ["question", "Ask"],
};
const SUBJECTS = [
  "command",
  "symbol",
  "pattern",
  "file_path",
  "path",
  "query",
  "url",
  "expression",
  "tool_name",
  "question",
];

export class Step {
  readonly element: HTMLDetailsElement;
  private readonly mark = icon("loading codicon-modifier-spin");
  private readonly body = element("pre", "");
  private live = "";

  constructor(readonly action: EventOf<"action">) {
    const verb = element("span", "verb", TOOLS[action.tool]?.[1] ?? action.tool);
    const summary = element(
      "summary",
      "",
      this.mark,
      verb,
      subject(action.arguments),
      icon("chevron-right"),
    );
    this.element = element("details", "step", summary);
  }

  print(text: string): void {
    if (!this.live) {
      this.body.className = "live";
      this.element.append(this.body);
      this.element.open = true;
    }
    this.live = (this.live + text).slice(-LIVE_CHARACTERS);
    this.body.replaceChildren(element("span", "", this.live));
  }

  finish(text: string, ok: boolean): void {
    this.mark.className = `codicon codicon-${ok ? (TOOLS[this.action.tool]?.[0] ?? "tools") : "error"}`;
    this.element.classList.toggle("failed", !ok);
    this.element.open = false;
    this.body.remove();
    // Most observations are never unfolded, so they are not drawn before that.
    const unfold = () => {
      if (!this.element.open) return;
      this.element.removeEventListener("toggle", unfold);
      this.element.append(element("pre", "", linked(text)));
    };
    this.element.addEventListener("toggle", unfold);
  }
}

function subject(values: Record<string, unknown>): HTMLElement {
  const name = SUBJECTS.find((key) => typeof values[key] === "string");
  const text = name ? String(values[name]) : "";
  const made = element(
    "span",
    "subject",
    name === "file_path" ? placeLink(text, text, Number(values.start_line) || 1) : text,
  );
  made.title = text;
  return made;
}
