/** Proposed files as read-only documents, in the built-in diff editor. */

import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import * as vscode from "vscode";
import type { ChangedFile } from "../protocol";
import type { Server } from "../server/server";
import { destination, type Proposal } from "./proposal";

export const PROPOSED = "ponder-proposed";

export function isProposed(document: vscode.TextDocument): boolean {
  return document.uri.scheme === PROPOSED;
}

/** The user's file behind a document, which may be a proposed one. */
export function realUri(uri: vscode.Uri): vscode.Uri {
  return uri.scheme === PROPOSED ? vscode.Uri.parse(uri.query) : uri;
}

/** It keeps the file's path, from which VS Code takes the language. */
function proposedUri(file: ChangedFile): vscode.Uri {
  const real = vscode.Uri.parse(file.uri);
  return vscode.Uri.from({ scheme: PROPOSED, path: real.path, query: real.toString() });
}

export class Diffs implements vscode.TextDocumentContentProvider {
  private readonly changed = new vscode.EventEmitter<vscode.Uri>();
  readonly onDidChange = this.changed.event;

  constructor(
    private readonly server: Server,
    private readonly proposal: Proposal,
  ) {}

  register(): vscode.Disposable[] {
    const follow = () => {
      for (const { document } of vscode.window.visibleTextEditors) {
        if (isProposed(document) && this.proposal.file(realUri(document.uri)))
          this.changed.fire(document.uri);
      }
    };
    return [
      vscode.workspace.registerTextDocumentContentProvider(PROPOSED, this),
      vscode.window.onDidChangeVisibleTextEditors(follow),
      vscode.workspace.onDidChangeTextDocument(({ document }) => {
        if (this.proposal.file(document.uri)) follow();
      }),
      this.proposal.onChange(follow),
    ];
  }

  async provideTextDocumentContent(uri: vscode.Uri): Promise<string> {
    const file = this.proposal.file(realUri(uri));
    if (!file || file.kind === "delete" || uri.fragment === "empty") return "";
    return (await this.server.run("proposed", { uri: file.uri }))?.text ?? "";
  }

  /** The proposed text, brought up to date, since a place in it decides what gets accepted. */
  async document(file: ChangedFile): Promise<vscode.TextDocument> {
    const uri = proposedUri(file);
    const document = await vscode.workspace.openTextDocument(uri);
    const lines = (text: string) => text.replace(/\r\n?/g, "\n");
    const wanted = lines(await this.provideTextDocumentContent(uri));
    const isStale = () => lines(document.getText()) !== wanted;
    if (isStale()) this.changed.fire(uri);
    for (let tries = 0; tries < 100 && isStale(); tries++) await sleep(10);
    return document;
  }

  async show(file: ChangedFile, options: vscode.TextDocumentShowOptions): Promise<void> {
    const proposed = proposedUri(file);
    const original =
      file.kind === "create" ? proposed.with({ fragment: "empty" }) : vscode.Uri.parse(file.uri);
    const what = {
      edit: "proposed",
      create: "new file",
      delete: "to delete",
      move: `to ${destination(file)}`,
    };
    const title = `${path.basename(file.path)} (${what[file.kind]})`;
    await vscode.commands.executeCommand("vscode.diff", original, proposed, title, options);
  }

  /** Closes the diffs that have nothing left to decide. */
  async closeSettled(): Promise<void> {
    const tabs = vscode.window.tabGroups.all
      .flatMap((group) => group.tabs)
      .filter(
        ({ input }) =>
          input instanceof vscode.TabInputTextDiff &&
          input.modified.scheme === PROPOSED &&
          !this.proposal.file(realUri(input.modified)),
      );
    if (tabs.length > 0) await vscode.window.tabGroups.close(tabs, true);
  }
}
