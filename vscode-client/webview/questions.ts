/** Approvals and questions, each a card that stays until it is answered. */

import type { Question } from "../src/protocol";
import { delayActivation, focusWhenEnabled } from "./activation";
import { button, element, icon, isEnter, send } from "./dom";

export class Questions {
  readonly element = element("section", "questions");
  private readonly cards = new Map<string, HTMLElement>();

  constructor(private readonly returnFocus: () => void) {}

  show(questions: Question[], modelAsks: boolean): void {
    const previousIds = [...this.cards.keys()].join();
    for (const [id, card] of this.cards) {
      if (questions.some((question) => question.id === id)) continue;
      if (document.hasFocus() && card.contains(document.activeElement)) this.returnFocus();
      card.remove();
      this.cards.delete(id);
    }
    for (const question of questions.filter(({ id }) => !this.cards.has(id))) {
      this.cards.set(question.id, this.element.appendChild(card(question, modelAsks)));
    }
    // A card that comes or goes moves the others too.
    if (previousIds !== [...this.cards.keys()].join())
      this.element.querySelectorAll("button").forEach(delayActivation);
  }

  focus(): boolean {
    const firstButton = this.element.querySelector("button");
    if (firstButton) focusWhenEnabled(firstButton);
    return this.cards.size > 0;
  }
}

function card({ id, kind, title, detail, choices }: Question, modelAsks: boolean): HTMLElement {
  const isApproval = kind === "approval";
  const denial = choices.find((choice) => choice === "Deny") ?? null;
  const reason = element("input", "");
  delayActivation(reason);
  // Only the model can read words; the server's own questions take a choice.
  reason.hidden = isApproval ? !denial : !modelAsks;
  reason.placeholder = reason.ariaLabel = isApproval
    ? "Or deny with a reason"
    : "Or answer in your own words";
  const answer = (choice: string | null) =>
    send({ type: "answer", id, choice, reason: reason.value.trim() });
  reason.addEventListener("keydown", (event) => {
    if (isEnter(event) && reason.value.trim()) answer(denial);
  });
  const buttons = choices.map((choice, index) =>
    button(index ? "secondary" : "primary", "", () => answer(choice), choice),
  );
  const [, asked = title, remark = ""] = isApproval ? (/^(.*?\?) (.*)$/s.exec(title) ?? []) : [];
  const made = element(
    "div",
    `card ${kind}`,
    element("div", "title", icon(isApproval ? "shield" : "question"), visible(asked)),
    element(isApproval ? "pre" : "div", "detail", visible(detail)),
    element("div", "remark", visible(remark)),
    element("div", "choices", ...buttons),
    reason,
  );
  made.role = "alertdialog";
  made.ariaLabel = title;
  return made;
}

/** Spells out characters that would hide or reorder a part of a command. */
function visible(text: string): string {
  return text.replace(
    /(?![\n\t])[\p{Cc}\p{Cf}]/gu,
    (found) => `\\u{${found.codePointAt(0)?.toString(16) ?? ""}}`,
  );
}
