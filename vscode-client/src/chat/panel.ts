/** The side panel's end in the extension: it relays between the server and the webview. */

import * as vscode from "vscode";
import type { Proposal } from "../review/proposal";
import type { Walk } from "../review/walk";
import type { Server } from "../server/server";
import { type Asking, placeLabel } from "./asking";
import { openPlace } from "./links";
import { BUTTONS, type FromPanel, type ToPanel } from "./messages";

const VIEW = "ponder.chat";

export class Panel implements vscode.WebviewViewProvider {
  private view?: vscode.WebviewView;
  private isReady = false;
  private outbox: ToPanel[] = [];
  private conversation = "";
  private asked = new Set<string>();
  private place = "";

  constructor(
    private readonly dist: vscode.Uri,
    private readonly server: Server,
    private readonly asking: Asking,
    private readonly proposal: Proposal,
    private readonly walk: Walk,
  ) {}

  register(): vscode.Disposable[] {
    return [
      vscode.window.registerWebviewViewProvider(VIEW, this, {
        webviewOptions: { retainContextWhenHidden: true },
      }),
      vscode.window.onDidChangeActiveTextEditor(() => this.sendPlace()),
      vscode.window.onDidChangeTextEditorSelection(() => this.sendPlace()),
      this.proposal.onChange(() => this.sendReview()),
      this.server.onChange(() => this.sendState()),
      this.server.onEvent((event) => {
        if (event.type === "started") void this.reveal();
        if (event.type !== "proposal" && this.isReady) this.post({ type: "event", event });
      }),
    ];
  }

  resolveWebviewView(view: vscode.WebviewView): void {
    this.view = view;
    const { webview } = view;
    const url = (name: string) =>
      webview.asWebviewUri(vscode.Uri.joinPath(this.dist, name)).toString();
    const policy = `default-src 'none'; script-src ${webview.cspSource}; style-src ${webview.cspSource}; font-src data:`;
    webview.options = { enableScripts: true, enableForms: false, localResourceRoots: [this.dist] };
    webview.html = `<!doctype html><html lang="en"><meta charset="utf-8">
      <meta http-equiv="Content-Security-Policy" content="${policy}">
      <link rel="stylesheet" href="${url("panel.css")}"><body><script src="${url("panel.js")}"></script>`;
    webview.onDidReceiveMessage((message: FromPanel) => this.receive(message));
    view.onDidDispose(() => {
      this.view = undefined;
      this.isReady = false;
    });
  }

  async focus(): Promise<void> {
    await vscode.commands.executeCommand(`${VIEW}.focus`);
    this.post({ type: "focus" });
  }

  /** Puts a prompt that was not sent, or was taken back, into the message box. */
  async offer(text: string): Promise<void> {
    this.post({ type: "draft", text });
    await this.focus();
  }

  async redraw(): Promise<void> {
    if (!this.isReady) return;
    const history = await this.server.run("history");
    if (history) this.post({ type: "history", events: history.events });
  }

  /** Never takes the focus: a key meant for the editor must not answer an approval. */
  private async reveal(): Promise<void> {
    if (!this.view?.visible)
      await vscode.commands.executeCommand(`${VIEW}.focus`, { preserveFocus: true });
  }

  private async receive(message: FromPanel): Promise<void> {
    switch (message.type) {
      case "ready":
        this.isReady = true;
        this.post({ type: "place", label: placeLabel() });
        this.sendReview();
        await this.redraw();
        this.post({ type: "state", state: this.server.state });
        return;
      case "ask":
        if (!(await this.asking.send(message.prompt))) await this.offer(message.prompt);
        return;
      case "answer":
        await this.server.run("answer", {
          id: message.id,
          choice: message.choice,
          reason: message.reason,
        });
        return;
      case "files": {
        const { query } = message;
        this.post({
          type: "files",
          query,
          files: (await this.server.run("files", { query }))?.files ?? [],
        });
        return;
      }
      case "open":
        return openPlace(message.path, message.line, this.proposal, this.walk);
      case "button":
        if (BUTTONS.includes(message.name))
          await vscode.commands.executeCommand(`ponder.ui.${message.name}`);
    }
  }

  private sendState(): void {
    const { state } = this.server;
    if (state.questions.some(({ id }) => !this.asked.has(id))) void this.reveal();
    this.asked = new Set(state.questions.map(({ id }) => id));
    if (this.isReady) this.post({ type: "state", state });
    if (state.conversation !== this.conversation) void this.redraw();
    this.conversation = state.conversation;
  }

  private sendReview(): void {
    const { changes, files } = this.proposal;
    if (this.isReady) this.post({ type: "review", changes: changes.length, files: files.length });
  }

  private sendPlace(): void {
    const label = placeLabel();
    if (this.isReady && label !== this.place) this.post({ type: "place", label });
    this.place = label;
  }

  /** In batches, since each message crosses two processes, and perhaps a network. */
  private post(message: ToPanel): void {
    this.outbox.push(message);
    setImmediate(() => {
      if (this.isReady && this.outbox.length > 0)
        void this.view?.webview.postMessage(this.outbox.splice(0));
    });
  }
}
