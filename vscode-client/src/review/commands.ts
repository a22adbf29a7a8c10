/** Accepting and rejecting, from keys, menus and the Changes view. */

import * as vscode from "vscode";
import type { ChangedFile, Hunk } from "../protocol";
import type { Server } from "../server/server";
import { count } from "../wording";
import { isRepeatedClick } from "./clicks";
import type { Diffs } from "./diffs";
import { type Change, changesOf, type Proposal } from "./proposal";
import type { Walk } from "./walk";

/** A row of the Changes view. Editor menus pass a URI instead, and keys nothing. */
type Target = { file?: ChangedFile; hunk?: Hunk } | undefined;
type Command = (target: Target) => Promise<unknown>;

const DECISIONS = ["accept", "reject", "acceptFile", "rejectFile"];

export function reviewCommands(
  server: Server,
  proposal: Proposal,
  walk: Walk,
  diffs: Diffs,
): Record<string, Command> {
  // Keys can come faster than files open, and each must act on what the one before led to.
  let turn: Promise<unknown> = Promise.resolve();
  const inTurn =
    (command: Command): Command =>
    (target) => {
      const done = turn.then(() => command(target)).finally(() => diffs.closeSettled());
      turn = done.catch(() => undefined);
      return done;
    };
  proposal.onChange(() => void turn.then(() => diffs.closeSettled()));

  const onHunk =
    (decide: (change: Change) => Promise<unknown>): Command =>
    async (target) => {
      if (target?.file && target.hunk) return decide({ file: target.file, hunk: target.hunk });
      const change = walk.current;
      // With the cursor elsewhere, the first press only shows a change.
      if (!change) return walk.step(1);
      const index = walk.indexOf(change.hunk);
      return (await decide(change)) && walk.showAt(index);
    };
  const onFile =
    (name: "accept" | "reject"): Command =>
    async (target) => {
      if (target?.file) return server.run(name, { uri: target.file.uri });
      const { file } = walk;
      if (!file) return walk.step(1);
      const index = walk.indexOf(changesOf(file)[0]?.hunk);
      return (await server.run(name, { uri: file.uri })) && walk.showAt(Math.max(index, 0));
    };
  const diff: Command = async (target) => {
    const file = target?.file ? proposal.file(vscode.Uri.parse(target.file.uri)) : walk.file;
    const changes = file ? changesOf(file) : proposal.changes;
    const wanted = target?.hunk ?? walk.current?.hunk;
    const change = changes.find(({ hunk }) => hunk.id === wanted?.id) ?? changes[0];
    return change && walk.showInDiff(change);
  };

  const commands: Record<string, Command> = {
    review: async () => proposal.changes[0] && walk.showInDiff(proposal.changes[0]),
    diff,
    next: () => walk.step(1),
    previous: () => walk.step(-1),
    accept: onHunk(({ hunk }) => server.run("accept", { hunk: hunk.id })),
    reject: onHunk(({ hunk }) => server.run("reject", { hunk: hunk.id })),
    rejectWithReason: onHunk(async ({ hunk }) => {
      const reason = await askReason("Reject this change");
      return reason !== undefined && server.run("reject", { hunk: hunk.id, reason });
    }),
    redo: onHunk(async ({ hunk }) => {
      await server.run("redo", { hunk: hunk.id });
    }),
    acceptFile: onFile("accept"),
    rejectFile: onFile("reject"),
    acceptAll: () => server.run("acceptAll"),
    rejectAll: async () => {
      const reason = await askReason(`Reject ${count(proposal.changes.length, "change")}`);
      return reason !== undefined && server.run("rejectAll", { reason });
    },
    undo: () => server.run("undo"),
  };
  return Object.fromEntries(
    Object.entries(commands).map(([name, command]) => {
      const runCommand: Command = async (target) =>
        target && DECISIONS.includes(name) && isRepeatedClick(name)
          ? undefined
          : inTurn(command)(target);
      return [name, runCommand];
    }),
  );
}

function askReason(title: string): Thenable<string | undefined> {
  return vscode.window.showInputBox({
    title,
    placeHolder: "Why? The model is told. You may leave it empty.",
  });
}
