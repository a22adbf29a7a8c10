/** The status bar item: the model, and what the run is doing or waiting for. */

import * as vscode from "vscode";
import type { Proposal } from "./review/proposal";
import type { Server } from "./server/server";
import { count } from "./wording";

type Look = [icon: string, text: string, command: string];

const ABSENT: Record<NonNullable<Server["absence"]>["why"], Look> = {
  starting: ["loading~spin", "Ponder", "log"],
  untrusted: ["shield", "Ponder: restricted", "restart"],
  missing: ["sparkle", "Ponder: set up", "setup"],
  failed: ["error", "Ponder: stopped", "restart"],
};

export function showStatus(server: Server, proposal: Proposal): vscode.Disposable[] {
  const item = vscode.window.createStatusBarItem("status", vscode.StatusBarAlignment.Right, 100);
  item.name = "Ponder";
  const draw = () => {
    const { running, questions } = server.state;
    const [icon, text, command] = look(server, proposal);
    item.text = `$(${icon}) ${text}`;
    item.command = `ponder.ui.${command}`;
    item.tooltip = "Ponder";
    item.backgroundColor =
      questions.length > 0 ? new vscode.ThemeColor("statusBarItem.warningBackground") : undefined;
    void vscode.commands.executeCommand("setContext", "ponder.running", running);
    void vscode.commands.executeCommand("setContext", "ponder.asking", questions.length > 0);
  };
  draw();
  item.show();
  return [item, server.onChange(draw), proposal.onChange(draw)];
}

function look({ absence, state }: Server, { changes }: Proposal): Look {
  if (absence) return ABSENT[absence.why];
  if (state.questions.length > 0) return ["bell-dot", "Ponder is waiting for you", "answer"];
  if (state.model === null) return ABSENT.missing;
  const model = [state.model, state.plan && "plan", state.auto_accept && "auto-accept"]
    .filter(Boolean)
    .join(" · ");
  if (state.running) return ["loading~spin", `${model} · working`, "focus"];
  if (changes.length > 0)
    return ["diff", `${model} · ${count(changes.length, "change")}`, "review"];
  return ["sparkle", model, "focus"];
}
