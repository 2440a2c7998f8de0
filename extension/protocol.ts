// The server's `lsr/...` messages and command results, as docs/protocol.md describes them.
import type { TextEdit } from "vscode-languageclient/node";

export interface SearchProgress {
  uri: string;
  version: number | null;
  name: string;
  state: "running" | "finished" | "dismissed";
  label: string;
  verified: boolean;
  passed: number;
  total: number;
  candidates: number;
  secondsLeft: number;
  edits: TextEdit[];
}

export interface Target {
  uri: string;
  position: { line: number; character: number };
  exclude?: string[];
  tests?: string[];
}

export interface Model {
  name: string;
  gigabytes: number;
  downloadGigabytes: number;
  licence: string;
  downloaded: boolean;
  recommended: boolean;
}

export interface Result {
  status: string;
  message: string;
  tests?: string[];
  models?: Model[];
  chosen?: string;
  configFile?: string;
}

export interface TreeNode {
  id: number;
  parent: number | null;
  line: string;
  reward: number | null;
  visits: number;
  refinedFrom: string;
  cut: string;
  best: boolean;
  writing: boolean;
}

export interface NodeDetails {
  program: string;
  summary: string;
  canTake: boolean;
  tests: { id: string; outcome: string; message: string }[];
}
