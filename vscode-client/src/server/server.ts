/** The window's one server: its life, its state, its events and its commands. */

import * as vscode from "vscode";
import {
  DidChangeConfigurationNotification,
  ExecuteCommandRequest,
  type LanguageClient,
  type Middleware,
  State as ClientState,
} from "vscode-languageclient/node";
import type { Results, RunEvent, State } from "../protocol";
import { createClient } from "./client";
import type { Installation } from "./installation";
import type { ModeChoices, ModeStore } from "./mode";
import type { Settings } from "./settings";

export type Absence =
  { why: "starting" | "untrusted" | "missing" } | { why: "failed"; message: string };

const NO_STATE: State = {
  model: null,
  running: false,
  conversation: "",
  auto_accept: false,
  plan: false,
  questions: [],
};

export class Server {
  state = NO_STATE;
  /** Undefined while the server is up. */
  absence: Absence | undefined = { why: "starting" };
  readonly middleware: Middleware = {};

  private readonly changed = new vscode.EventEmitter<void>();
  private readonly events = new vscode.EventEmitter<RunEvent>();
  readonly onChange = this.changed.event;
  readonly onEvent = this.events.event;

  private client?: LanguageClient;
  private values = {};
  private turn = Promise.resolve();

  constructor(
    private readonly installation: Installation,
    private readonly settings: Settings,
    private readonly mode: ModeStore,
    readonly log: vscode.LogOutputChannel,
  ) {}

  restart(): Promise<void> {
    return this.inTurn(async () => {
      await this.stop();
      this.lose({ why: "starting" });
      await this.start();
    });
  }

  async stop(): Promise<void> {
    const client = this.client;
    this.client = undefined;
    if (client?.needsStop()) await client.dispose().catch(() => undefined);
  }

  /** Resolves once the server is up, or is known not to come. */
  async settled(): Promise<void> {
    while (this.absence?.why === "starting") {
      await new Promise<void>((resolve) => {
        const listener = this.onChange(() => {
          listener.dispose();
          resolve();
        });
      });
    }
  }

  /** Stores `changes` first, so that the server never sees half of them. */
  sendSettings(changes: Record<string, string | undefined> = {}): Promise<void> {
    return this.inTurn(async () => {
      await this.settings.set(changes);
      this.values = await this.settings.forServer();
      if (!this.client?.isRunning()) return;
      await this.client.sendNotification(DidChangeConfigurationNotification.type, {
        settings: { ponder: this.values },
      });
    });
  }

  /** Undefined if it could not be done; the server has then told the user why. */
  async run<Name extends keyof Results>(
    name: Name,
    argument: object = {},
  ): Promise<Results[Name] | undefined> {
    if (!this.client?.isRunning()) return undefined;
    const parameters = { command: `ponder.${name}`, arguments: [argument] };
    const result = (await this.client.sendRequest(
      ExecuteCommandRequest.type,
      parameters,
    )) as Results[Name] & {
      ok: boolean;
      message?: string;
    };
    // Auto-accept is chosen for one conversation.
    if (result.ok && (name === "new" || name === "resume"))
      this.mode.update({ autoAccept: undefined });
    if (result.ok && result.message) vscode.window.setStatusBarMessage(result.message, 5000);
    return result.ok ? result : undefined;
  }

  async toggleMode(name: keyof ModeChoices): Promise<void> {
    const result = await this.run(name);
    if (result) this.mode.update({ [name]: result.enabled });
  }

  /** A message that joins a run is in the history, but gets no event. */
  echo(prompt: string): void {
    this.events.fire({ type: "started", prompt, model: "" });
  }

  private inTurn(job: () => Promise<void>): Promise<void> {
    this.turn = this.turn.then(job).catch((error: unknown) => {
      const message = error instanceof Error ? error.message : String(error);
      this.log.appendLine(message);
      if (!this.client?.isRunning()) this.lose({ why: "failed", message });
    });
    return this.turn;
  }

  private async start(): Promise<void> {
    const command = vscode.workspace.isTrusted && this.installation.find();
    if (!command) {
      this.lose({ why: vscode.workspace.isTrusted ? "missing" : "untrusted" });
      return;
    }
    this.values = await this.settings.forServer();
    this.log.appendLine(`Starting ${command}`);
    const { log, middleware } = this;
    const client = createClient({
      command,
      cwd: this.installation.folder,
      log,
      middleware,
      settings: () => this.values,
    });
    this.client = client;
    client.onNotification("ponder/event", (event: RunEvent) => this.events.fire(event));
    client.onNotification("ponder/state", (state: State) => {
      if (this.absence) this.restoreMode(client);
      this.state = state;
      this.absence = undefined;
      this.changed.fire();
    });
    client.onDidChangeState(({ newState }) => {
      if (client !== this.client || newState === ClientState.Running) return;
      this.lose(
        newState === ClientState.Starting
          ? { why: "starting" }
          : { why: "failed", message: "The server stopped." },
      );
    });
    await client.start();
  }

  /** Sent before the server counts as up, so that no prompt overtakes it. */
  private restoreMode(client: LanguageClient): void {
    for (const [name, enabled] of Object.entries<boolean>({ ...this.mode.choices })) {
      const parameters = { command: `ponder.${name}`, arguments: [{ enabled }] };
      client
        .sendRequest(ExecuteCommandRequest.type, parameters)
        .catch((error: unknown) => this.log.error(String(error)));
    }
  }

  private lose(absence: Absence): void {
    const { plan = false, autoAccept = false } = this.mode.choices;
    this.state = { ...NO_STATE, plan, auto_accept: autoAccept };
    this.absence = absence;
    this.events.fire({ type: "proposal", files: [], check: null });
    this.changed.fire();
  }
}
