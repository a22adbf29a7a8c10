/** The conversation, drawn from the run's events. */

import type { EventOf, RunEvent, Usage } from "../src/protocol";
import { command, element, icon } from "./dom";
import { markdown } from "./markdown";
import { Step } from "./step";
import { Stream } from "./stream";

const ENTRIES_A_PAGE = 40;
const compact = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 });

export class Transcript {
  private readonly entries = element("div", "entries");
  private readonly waitingFor = element("span", "");
  private readonly activity = element(
    "div",
    "activity",
    icon("loading codicon-modifier-spin"),
    this.waitingFor,
  );
  readonly element = element("main", "", welcome(), this.entries, this.activity);

  private readonly steps = new Map<string, Step>();
  private stream?: Stream;
  private follows = true;
  private frame = 0;

  constructor() {
    this.entries.role = "log";
    this.activity.hidden = true;
    this.element.tabIndex = 0;
    let top = 0;
    this.element.addEventListener("scroll", () => {
      const { scrollTop, scrollHeight, clientHeight } = this.element;
      if (scrollHeight - scrollTop - clientHeight < 8) this.follows = true;
      else if (scrollTop < top) this.follows = false;
      top = scrollTop;
    });
    // What the user unfolds should stay where it is.
    this.entries.addEventListener("click", () => (this.follows = false));
    const observer = new ResizeObserver(() => {
      if (this.follows) this.element.scrollTop = this.element.scrollHeight;
    });
    for (const part of [this.element, this.entries, this.activity]) observer.observe(part);
  }

  reset(events: RunEvent[]): void {
    this.entries.replaceChildren();
    this.steps.clear();
    this.stream = undefined;
    this.follows = true;
    for (const event of events) this.add(event);
  }

  isWaitingIn(tool: string): boolean {
    return [...this.steps.values()].some((step) => step.action.tool === tool);
  }

  showRunning(running: boolean): void {
    this.activity.hidden = !running;
  }

  add(event: RunEvent): void {
    if (event.type === "proposal") return;
    // A message sent during a run does not end the reply that is streaming.
    if (event.type !== "delta" && event.type !== "started") {
      this.stream?.element.remove();
      this.stream = undefined;
    }
    this.waitingFor.textContent = event.type === "notice" ? notice(event) : "Working";
    switch (event.type) {
      case "started":
        this.follows = true;
        this.append(element("div", "prompt", event.prompt));
        break;
      case "delta":
        this.addDelta(event.text);
        break;
      case "thought":
      case "answer":
        this.append(markdown(event.type, event.text));
        break;
      case "action":
        this.addStep(event);
        break;
      case "output":
        [...this.steps.values()].at(-1)?.print(event.text);
        break;
      case "observation":
        this.steps.get(event.id)?.finish(event.text, event.ok);
        this.steps.delete(event.id);
        break;
      case "finished":
        for (const step of this.steps.values()) step.finish("The run ended first.", false);
        this.steps.clear();
        this.append(ending(event));
    }
  }

  private addStep(action: EventOf<"action">): void {
    const step = new Step(action);
    this.steps.set(action.id, step);
    this.append(step.element);
  }

  private addDelta(text: string): void {
    if (!this.stream) {
      this.stream = new Stream();
      this.append(this.stream.element);
    }
    this.stream.add(text);
    this.frame ||= requestAnimationFrame(() => {
      this.frame = 0;
      this.stream?.draw();
    });
  }

  /** In pages, so that a new entry's layout does not cost a pass over all the old ones. */
  private append(entry: HTMLElement): void {
    const page = this.entries.lastElementChild;
    if (page && page.childElementCount < ENTRIES_A_PAGE) page.append(entry);
    else this.entries.append(element("div", "page", entry));
  }
}

function notice({ text, percent }: EventOf<"notice">): string {
  return percent === null ? text : `${text} ${percent}%`;
}

function ending({ status, message, usage }: EventOf<"finished">): HTMLElement {
  const outcome = message ? [element("div", `outcome ${status}`, message)] : [];
  // The server's advice names its command line, which need not be on the user's PATH.
  if (/ponder-lsp (setup|doctor)/.test(message))
    outcome.push(element("p", "", command("secondary", "setup", "Set up a model")));
  return element("div", "ending", ...outcome, element("div", "usage", describe(usage)));
}

function describe({ input_tokens, output_tokens, cached_tokens, cost }: Usage): string {
  if (input_tokens + output_tokens === 0) return "";
  const cached = cached_tokens ? ` (${compact.format(cached_tokens)} cached)` : "";
  const price = cost === null ? "" : ` · $${cost.toFixed(cost < 0.1 ? 4 : 2)}`;
  return `${compact.format(input_tokens)} tokens in${cached} · ${compact.format(output_tokens)} out${price}`;
}

function welcome(): HTMLElement {
  return element(
    "div",
    "welcome",
    icon("sparkle"),
    element("p", "", "Ask a question, or describe a change."),
    element(
      "p",
      "",
      "Ponder sees your unsaved text and can test its edits. Nothing changes until you accept it.",
    ),
  );
}
