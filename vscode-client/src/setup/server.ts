/** Leads the user from whatever keeps the server away to a server that runs. */

import { setTimeout as sleep } from "node:timers/promises";
import * as vscode from "vscode";
import type { Installation } from "../server/installation";
import type { Server } from "../server/server";
import { unlinked } from "../wording";

/** The Enter that sent a prompt may be pressed twice, and a modal dialog takes the focus. */
const DIALOG_DELAY_MS = 500;

export class ServerSetup {
  private installing?: Thenable<boolean>;

  constructor(
    private readonly server: Server,
    private readonly installation: Installation,
  ) {}

  /** Whether the server is up, after offering what it takes. */
  async ensure(): Promise<boolean> {
    await this.installing;
    await this.server.settled();
    // The user may have installed or mended it since the last try.
    if (this.server.absence) await this.server.restart();
    await this.server.settled();
    const { absence } = this.server;
    if (absence?.why === "untrusted") await offerTrust();
    if (absence?.why === "missing") await this.offerInstall();
    if (absence?.why === "failed")
      void this.report(`Ponder's server is not running. ${absence.message}`);
    return !this.server.absence;
  }

  async install(extra: "" | "[local]" = ""): Promise<boolean> {
    const title = extra
      ? "Installing the embedded model's libraries"
      : "Installing Ponder's server";
    const options = { title, location: vscode.ProgressLocation.Notification, cancellable: true };
    this.installing ??= vscode.window.withProgress(options, async (_, token) => {
      const abort = new AbortController();
      token.onCancellationRequested(() => abort.abort());
      // Windows cannot replace a program that is running.
      await this.server.stop();
      try {
        await this.installation.install(extra, abort.signal);
        return true;
      } catch (error) {
        if (!abort.signal.aborted)
          void this.report(`${title} did not work: ${(error as Error).message}`);
        return false;
      } finally {
        await this.server.restart();
        await this.server.settled();
        this.installing = undefined;
      }
    });
    return this.installing;
  }

  /** The embedded model's libraries are large, so our own environment gets them on demand. */
  async ensureLocalModel(): Promise<boolean> {
    return !this.installation.isInUse || this.install("[local]");
  }

  private async offerInstall(): Promise<void> {
    const verb = this.installation.exists ? "Update" : "Install";
    const detail =
      "The server comes with this extension, and goes into a Python environment of its own. " +
      "uv or pip downloads the libraries that it needs.";
    await sleep(DIALOG_DELAY_MS);
    if (
      await vscode.window.showInformationMessage(
        `${verb} Ponder's server?`,
        { modal: true, detail },
        verb,
      )
    ) {
      await this.install();
    }
  }

  private async report(message: string): Promise<void> {
    if (await vscode.window.showErrorMessage(unlinked(message), "Show Log")) this.server.log.show();
  }
}

async function offerTrust(): Promise<void> {
  const message = "Ponder reads files and runs commands, so it works only in a trusted workspace.";
  if (await vscode.window.showWarningMessage(message, "Manage Trust")) {
    await vscode.commands.executeCommand("workbench.trust.manage");
  }
}
