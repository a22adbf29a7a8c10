/** The user's Plan and Auto-accept choices, which outlast a window reload and a server restart. */

import type * as vscode from "vscode";

const STORAGE_KEY = "mode";

/** By the command that sets it. An absent value leaves the server's default. */
export interface ModeChoices {
  plan?: boolean;
  autoAccept?: boolean;
}

export class ModeStore {
  constructor(private readonly storage: vscode.Memento) {}

  get choices(): ModeChoices {
    return this.storage.get(STORAGE_KEY, {});
  }

  update(choices: ModeChoices): void {
    const entries = Object.entries({ ...this.choices, ...choices } as Record<string, unknown>);
    const definedEntries = entries.filter(([, enabled]) => enabled !== undefined);
    void this.storage.update(STORAGE_KEY, Object.fromEntries(definedEntries));
  }
}
