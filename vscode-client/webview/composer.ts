/** The message box and the controls around it. */

import type { State } from "../src/protocol";
import { button, command, element, host, icon, isEnter, send } from "./dom";
import { Mentions } from "./mentions";

export class Composer {
  private readonly box = element("textarea", "");
  readonly mentions = new Mentions(this.box);
  private readonly place = element("div", "attached");
  private readonly plan = command(
    "quiet",
    "togglePlan",
    "Plan",
    "Plan: read and think, but change nothing",
  );
  private readonly auto = command(
    "quiet",
    "autoAccept",
    "Auto-accept",
    "Accept edits as they come, in this conversation",
  );
  private readonly model = command("quiet model", "model", "", "Switch model");
  private readonly stop = command("quiet stop", "cancel", icon("debug-stop"), "Stop (Escape)");
  private readonly submit = button("quiet", "Send (Enter)", () => this.ask(), icon("send"));
  readonly element = element(
    "section",
    "composer",
    this.mentions.element,
    this.place,
    this.box,
    element("div", "controls", this.plan, this.auto, this.model, this.stop, this.submit),
  );
  private last = "";

  constructor() {
    this.box.ariaLabel = "Message to Ponder";
    this.box.rows = 2;
    this.box.value = host.getState()?.draft ?? "";
    this.box.addEventListener("input", () => this.remember());
    this.box.addEventListener("keydown", (event) => {
      if (this.mentions.press(event) || this.press(event)) event.preventDefault();
    });
  }

  showState({ model, running, auto_accept, plan }: State): void {
    this.model.textContent = model ?? "Set up a model";
    this.plan.ariaPressed = String(plan);
    this.auto.ariaPressed = String(auto_accept);
    this.stop.hidden = !running;
    this.box.placeholder = running
      ? "Add to the task while it runs"
      : "Ask Ponder. @ names a file.";
  }

  showPlace(label: string): void {
    this.place.replaceChildren(...(label ? [icon("file"), label] : []));
    this.place.title = "Goes with your message";
  }

  /** Whatever is being typed stays. */
  offer(text: string): void {
    this.box.value = [text, this.box.value].filter(Boolean).join("\n");
    this.remember();
  }

  focus(): void {
    this.box.focus();
  }

  private press(event: KeyboardEvent): boolean {
    if (isEnter(event)) this.ask();
    else if (event.key === "Escape" && !event.isComposing && !this.stop.hidden) this.stop.click();
    else if (event.key === "ArrowUp" && !this.box.value) this.offer(this.last);
    else return false;
    return true;
  }

  private ask(): void {
    const prompt = this.box.value.trim();
    if (!prompt) return;
    send({ type: "ask", prompt });
    this.last = prompt;
    this.box.value = "";
    this.remember();
  }

  private remember(): void {
    host.setState({ draft: this.box.value });
  }
}
