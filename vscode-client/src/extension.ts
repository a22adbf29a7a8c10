/** Puts the parts together. */

import * as vscode from "vscode";
import { Asking } from "./chat/asking";
import { askCommands, conversationCommands } from "./chat/commands";
import { Panel } from "./chat/panel";
import { reviewCommands } from "./review/commands";
import { Diffs } from "./review/diffs";
import { withDiffLenses } from "./review/lenses";
import { drawMarks } from "./review/marks";
import { drawPointer } from "./review/pointer";
import { Proposal } from "./review/proposal";
import { showChanges } from "./review/tree";
import { Walk } from "./review/walk";
import { Installation } from "./server/installation";
import { createLog } from "./server/log";
import { ModeStore } from "./server/mode";
import { Server } from "./server/server";
import { Settings } from "./server/settings";
import { ModelSetup } from "./setup/model";
import { ServerSetup } from "./setup/server";
import { showStatus } from "./status";

let running: Server | undefined;

export function activate(context: vscode.ExtensionContext): void {
  const log = createLog();
  const settings = new Settings(context);
  const installation = new Installation(context, log);
  const modeStore = new ModeStore(context.workspaceState);
  const server = (running = new Server(installation, settings, modeStore, log));
  const serverSetup = new ServerSetup(server, installation);
  const modelSetup = new ModelSetup(server, serverSetup, settings);
  const proposal = new Proposal(server);
  const diffs = new Diffs(server, proposal);
  const walk = new Walk(proposal, diffs);
  const asking = new Asking(server, modelSetup);
  const panel = new Panel(
    vscode.Uri.joinPath(context.extensionUri, "dist"),
    server,
    asking,
    proposal,
    walk,
  );
  server.middleware.provideCodeLenses = withDiffLenses(proposal);

  const needServer = Object.entries({
    ...conversationCommands(server, panel),
    setup: () => modelSetup.setUp(),
    model: () => modelSetup.switchModel(),
  }).map(
    ([name, command]) => [name, async () => (await serverSetup.ensure()) && command()] as const,
  );
  const others = Object.entries({
    ...askCommands(server, asking, panel),
    ...reviewCommands(server, proposal, walk, diffs),
    searchKey: () => modelSetup.askSearchKey(),
    forgetKey: () => settings.forgetKey(),
    log: () => log.show(true),
    install: () => serverSetup.install(),
    restart: () => (server.absence ? serverSetup.ensure() : server.restart()),
  });

  context.subscriptions.push(
    log,
    asking.register(),
    ...panel.register(),
    ...diffs.register(),
    walk.register(),
    ...drawMarks(proposal),
    ...drawPointer(proposal, walk),
    ...showChanges(proposal),
    ...showStatus(server, proposal),
    ...[...needServer, ...others].map(([name, command]) =>
      vscode.commands.registerCommand(`ponder.ui.${name}`, command),
    ),
    context.secrets.onDidChange(() => server.sendSettings()),
    vscode.workspace.onDidGrantWorkspaceTrust(() => server.restart()),
    vscode.workspace.onDidChangeConfiguration((change) => {
      if (change.affectsConfiguration("ponder.serverPath")) void server.restart();
      else if (change.affectsConfiguration("ponder")) void server.sendSettings();
    }),
  );
  void server.restart();
}

export function deactivate(): Promise<void> | undefined {
  return running?.stop();
}
