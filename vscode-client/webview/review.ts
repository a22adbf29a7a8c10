/** The bar that says what awaits review. */

import type { ToPanel } from "../src/chat/messages";
import { count } from "../src/wording";
import { delayActivation } from "./activation";
import { command, element } from "./dom";

export class ReviewBar {
  private readonly summary = element("span", "summary");
  private readonly acceptAll = command("secondary", "acceptAll", "Accept all");
  readonly element = element(
    "section",
    "review",
    this.summary,
    command("primary", "review", "Review"),
    this.acceptAll,
    command("secondary", "rejectAll", "Reject all"),
  );

  constructor() {
    this.element.hidden = true;
  }

  show({ changes, files }: Extract<ToPanel, { type: "review" }>): void {
    if (this.element.hidden && changes > 0) delayActivation(this.acceptAll);
    this.element.hidden = changes === 0;
    this.summary.textContent = `${count(changes, "change")} in ${count(files, "file")}`;
  }
}
