/** The commands of a conversation. */

import * as vscode from "vscode";
import type { Mode } from "../protocol";
import type { Server } from "../server/server";
import { type Asking, placeLabel } from "./asking";
import type { Panel } from "./panel";

export function askCommands(
  server: Server,
  asking: Asking,
  panel: Panel,
): Record<string, () => Promise<unknown>> {
  const ask = async (mode: Mode) => {
    const place = placeLabel();
    const prompt = await vscode.window.showInputBox({
      title: place ? `Ponder: ${place}` : "Ponder",
      placeHolder:
        mode === "plan" || server.state.plan
          ? "What should it plan? Nothing will be changed."
          : "Ask a question, or describe a change",
      ignoreFocusOut: true,
    });
    if (prompt?.trim() && !(await asking.send(prompt, mode))) await panel.offer(prompt);
  };
  return {
    ask: () => ask("edit"),
    plan: () => ask("plan"),
    focus: () => panel.focus(),
    answer: () => panel.focus(),
  };
}

export function conversationCommands(
  server: Server,
  panel: Panel,
): Record<string, () => Promise<unknown>> {
  return {
    cancel: () => server.run("cancel"),
    check: () => server.run("check"),
    autoAccept: () => server.toggleMode("autoAccept"),
    togglePlan: () => server.toggleMode("plan"),
    new: async () => (await server.run("new")) && panel.focus(),
    async resume() {
      const items = server.run("conversations").then((result) =>
        (result?.conversations ?? []).map(({ id, title, updated }) => ({
          id,
          label: title,
          description: new Date(updated * 1000).toLocaleString(vscode.env.language, {
            dateStyle: "medium",
            timeStyle: "short",
          }),
        })),
      );
      const picked = await vscode.window.showQuickPick(items, {
        placeHolder: "Open a conversation, with its pending changes",
      });
      return picked && (await server.run("resume", { id: picked.id })) && panel.focus();
    },
    async rewind() {
      const result = await server.run("rewind");
      if (!result) return;
      await panel.redraw();
      await panel.offer(result.prompt);
    },
  };
}
