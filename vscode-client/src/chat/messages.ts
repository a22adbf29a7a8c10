/** What the extension and its panel say to each other. */

import type { RunEvent, State } from "../protocol";

export type ToPanel =
  | { type: "event"; event: RunEvent }
  | { type: "history"; events: RunEvent[] }
  | { type: "state"; state: State }
  | { type: "review"; changes: number; files: number }
  | { type: "place"; label: string }
  | { type: "files"; query: string; files: string[] }
  | { type: "draft"; text: string }
  | { type: "focus" };

/** The only commands that the panel may run. */
export const BUTTONS = [
  "cancel",
  "model",
  "setup",
  "autoAccept",
  "togglePlan",
  "review",
  "acceptAll",
  "rejectAll",
] as const;
export type Button = (typeof BUTTONS)[number];

export type FromPanel =
  | { type: "ready" }
  | { type: "ask"; prompt: string }
  | { type: "answer"; id: string; choice: string | null; reason: string }
  | { type: "files"; query: string }
  | { type: "open"; path: string; line: number }
  | { type: "button"; name: Button };
