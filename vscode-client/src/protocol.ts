/** The server's messages, as docs/protocol.md describes them. */

export type FileKind = "edit" | "create" | "delete" | "move";

export interface Hunk {
  id: string;
  kind: FileKind;
  state: "pending" | "conflict" | "sent";
  start: number;
  end: number;
  old: string[];
  new: string[];
}

export interface ChangedFile {
  path: string;
  uri: string;
  kind: FileKind;
  new_path: string | null;
  hunks: Hunk[];
}

export interface Check {
  command: string;
  state: "running" | "passed" | "failed" | "stale";
}

export interface Usage {
  input_tokens: number;
  output_tokens: number;
  cached_tokens: number;
  cost: number | null;
  requests: number;
}

export type RunEvent =
  | { type: "started"; prompt: string; model: string }
  | { type: "delta" | "thought" | "output" | "answer"; text: string }
  | { type: "action"; tool: string; arguments: Record<string, unknown>; id: string }
  | { type: "observation"; tool: string; text: string; ok: boolean; id: string }
  | { type: "notice"; text: string; percent: number | null }
  | { type: "proposal"; files: ChangedFile[]; check: Check | null }
  | {
      type: "finished";
      status: "done" | "cancelled" | "stopped" | "failed";
      message: string;
      usage: Usage;
    };

export type EventOf<T> = Extract<RunEvent, { type: T }>;

export interface Question {
  id: string;
  kind: "approval" | "question";
  title: string;
  detail: string;
  choices: string[];
}

export interface State {
  model: string | null;
  running: boolean;
  conversation: string;
  auto_accept: boolean;
  plan: boolean;
  questions: Question[];
}

export interface Provider {
  name: string;
  label: string;
  needs_key: boolean;
  needs_url: boolean;
  default_model: string | null;
}

export interface Place {
  uri: string;
  line: number;
  label: string;
}

export type Mode = "edit" | "plan";

/** What each command returns when it succeeds. */
export interface Results {
  ask: { queued?: boolean };
  accept: object;
  reject: object;
  acceptAll: object;
  rejectAll: object;
  redo: object;
  undo: object;
  rewind: { prompt: string; events: RunEvent[] };
  autoAccept: { enabled: boolean };
  plan: { enabled: boolean };
  check: object;
  answer: object;
  cancel: object;
  new: object;
  conversations: { conversations: { id: string; title: string; updated: number }[] };
  resume: object;
  history: { events: RunEvent[] };
  proposed: { text: string };
  files: { files: string[] };
  providers: { providers: Provider[] };
  models: { models: string[]; current: string | null };
  model: object;
}
