/** Builds elements. Strings always become text, never markup. */

import type { Button, FromPanel } from "../src/chat/messages";

export const host = acquireVsCodeApi<{ draft: string }>();

export function send(message: FromPanel): void {
  host.postMessage(message);
}

export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  className: string,
  ...children: (Node | string)[]
): HTMLElementTagNameMap[Tag] {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

export function icon(name: string): HTMLElement {
  const made = element("span", `codicon codicon-${name}`);
  made.ariaHidden = "true";
  return made;
}

export function button(
  className: string,
  title: string,
  press: () => void,
  ...children: (Node | string)[]
): HTMLButtonElement {
  const made = element("button", className, ...children);
  made.title = title;
  made.addEventListener("click", press);
  return made;
}

/** A button for one of the extension's commands. */
export function command(
  className: string,
  name: Button,
  label: Node | string,
  title = "",
): HTMLButtonElement {
  return button(className, title, () => send({ type: "button", name }), label);
}

/** An unmodified Enter that does not merely end an input method's composition. */
export function isEnter(event: KeyboardEvent): boolean {
  return event.key === "Enter" && !event.shiftKey && !event.isComposing;
}
