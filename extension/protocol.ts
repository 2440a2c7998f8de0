// Written by scripts/generate.py from the server's types.
// See docs/contributing/protocol.md.
import type { TextEdit } from "vscode-languageclient/node";

export interface ModelEntry {
  name: string;
  gigabytes: number;
  downloadGigabytes: number;
  licence: string;
  downloaded: boolean;
  damaged: boolean;
  default: boolean;
  recommended: boolean;
  heldBy: string;
}

export interface Position {
  line: number;
  character: number;
}

export interface CommandTarget {
  uri: string;
  position: Position;
  tests?: string[];
  exclude?: string[];
  name?: string;
}

export interface NotRunItem {
  id: string;
  reason: string;
}

export interface WarningItem {
  kind: string;
  line: number;
  message: string;
}

export interface ExampleItem {
  call: string;
  outcome: string;
  why: string;
  shown: string;
  others: string[];
}

export interface QuestionItem {
  example: ExampleItem;
  answer: "" | "right" | "wrong" | "skip";
  claim: string;
  test: string;
  isSaved: boolean;
}

export interface FailureItem {
  id: string;
  uri: string;
  line: number;
  statement: string;
  expected: string;
  actual: string;
  message: string;
  cases: string[];
}

export interface ResultItem {
  id: string;
  name: string;
  uri: string;
  line: number;
  state:
    "waiting" | "searching" | "testing" | "stale" | "passed" | "unconfirmed" | "failed" | "error";
  label: string;
  message: string;
  code?:
    | "error"
    | "no-tests"
    | "no-model"
    | "model-crashed"
    | "interpreter"
    | "blocked-test"
    | "waiting"
    | "slow-discovery"
    | "function-gone"
    | "bad-answer"
    | "download-refused"
    | "server";
  hasBody: boolean;
  isInAPlan: boolean;
  change: string;
  failures: FailureItem[];
  warnings: WarningItem[];
  questions: QuestionItem[];
  isOutdated: boolean;
  note: string;
  answers: number;
}

export interface ResultList {
  results: ResultItem[];
}

export interface FunctionOutcome {
  target: string;
  status:
    | "passed"
    | "failed"
    | "unconfirmed"
    | "no-tests"
    | "no-model"
    | "unverified"
    | "cancelled"
    | "stale"
    | "ok"
    | "error";
  message: string;
}

export interface ChoiceItem {
  target: string;
  diff: string;
}

export interface ChangedFile {
  uri: string;
  text: string;
  isNew: boolean;
}

export interface CommandResult {
  status:
    | "passed"
    | "failed"
    | "unconfirmed"
    | "no-tests"
    | "no-model"
    | "unverified"
    | "cancelled"
    | "stale"
    | "ok"
    | "error";
  message: string;
  code?:
    | "error"
    | "no-tests"
    | "no-model"
    | "model-crashed"
    | "interpreter"
    | "blocked-test"
    | "waiting"
    | "slow-discovery"
    | "function-gone"
    | "bad-answer"
    | "download-refused"
    | "server";
  result?: string;
  results?: string[];
  needs?: string[];
  refusals?: string[];
  passed?: number;
  total?: number;
  notRun?: NotRunItem[];
  warnings?: WarningItem[];
  examples?: ExampleItem[];
  functions?: FunctionOutcome[];
  choices?: ChoiceItem[];
  files?: ChangedFile[];
  name?: string;
  tests?: string[];
  models?: ModelEntry[];
  chosen?: string;
  configFile?: string;
  logFile?: string;
}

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
  lines: number[];
  warnings: WarningItem[];
  examples: ExampleItem[];
  result: string;
  questions: QuestionItem[];
  isOutdated: boolean;
  note: string;
  answers: number;
}

export interface TreeRow {
  id: number;
  parent: number | null;
  line: string;
  reward: number | null;
  stale: boolean;
  visits: number;
  refinedFrom: string;
  cut: string;
  best: boolean;
  writing: boolean;
}

export interface Tree {
  name: string;
  nodes: TreeRow[];
}

export interface TestOutcome {
  id: string;
  outcome: string;
  message: string;
}

export interface NodeDetails {
  id: number;
  program: string;
  summary: string;
  canTake: boolean;
  tests: TestOutcome[];
}
