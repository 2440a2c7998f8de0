// The rows of the results view, from the server's results. It is pure.
import type { FailureItem, QuestionItem, ResultItem } from "./protocol";
import { worded } from "./reviewText";

export interface Row {
  id: string;
  kind: "function" | "question" | "ask" | "failure" | "message" | "remark";
  result: ResultItem;
  label: string;
  description?: string;
  tooltip?: string;
  /** A codicon and a theme colour. */
  icon: [string, string?];
  /** The words that the menus' `when` clauses look for. */
  abilities: string[];
  question?: QuestionItem;
  failure?: FailureItem;
}

const LONGEST_CALL = 72;
const ICONS: Record<ResultItem["state"], Row["icon"]> = {
  waiting: ["clock", "testing.iconQueued"],
  searching: ["loading~spin"],
  testing: ["loading~spin"],
  stale: ["history", "descriptionForeground"],
  passed: ["pass", "testing.iconPassed"],
  unconfirmed: ["question", "editorWarning.foreground"],
  failed: ["error", "testing.iconFailed"],
  error: ["warning", "testing.iconErrored"],
};

export function canBeAccepted({ state, hasBody, answers, isInAPlan }: ResultItem): boolean {
  const mayPass = ["passed", "stale", "testing"].includes(state);
  return mayPass && (hasBody || answers > 0) && !isInAPlan;
}

export function functionRow(result: ResultItem, file: string): Row {
  const { id, name, label, state, isInAPlan, answers, hasBody } = result;
  const isIdle = !isInAPlan && state !== "searching";
  const abilities = Object.entries({
    accept: canBeAccepted(result),
    another: isIdle && state === "passed" && hasBody,
    keepSearching: isIdle && ["failed", "unconfirmed", "error"].includes(state),
    saveTests: answers > 0,
    discard: !isInAPlan,
  });
  return {
    id,
    kind: "function",
    result,
    label: name,
    description: `${label} · ${file}`,
    icon: ICONS[state],
    abilities: abilities.filter(([, isOn]) => isOn).map(([ability]) => ability),
  };
}

/** The examples come first, so that nothing which comes and goes can move them. */
export function rowsOf(result: ResultItem): Row[] {
  const { questions, failures, warnings, message, note, state } = result;
  const row = (kind: Row["kind"], key: string | number, label: string, icon: Row["icon"]): Row => ({
    id: `${result.id}/${kind}/${key}`,
    kind,
    result,
    label: inOneLine(label),
    tooltip: label,
    icon,
    abilities: [],
  });
  const warning: Row["icon"] = ["warning", "editorWarning.foreground"];
  const rows = questions.map((question, number) => ({
    ...row("question", number, "", ["question"]),
    ...aboutQuestion(question, result.isOutdated),
    question,
  }));
  const canAsk = (state === "passed" || questions.length > 0) && !result.isInAPlan;
  return [
    ...rows,
    ...(canAsk ? [row("ask", 0, "Try a call of your own…", ["add"])] : []),
    ...(message ? [row("message", 0, message, warning)] : []),
    ...failures.map((failure, number) => ({
      ...row(
        "failure",
        number,
        failure.id.split("::").slice(1).join("::") || failure.id,
        ICONS.failed,
      ),
      ...aboutFailure(failure),
      failure,
    })),
    ...warnings.map((each, number) => row("remark", number, each.message, warning)),
    ...(note && !questions.length ? [row("remark", "note", note, ["info"])] : []),
  ];
}

function aboutQuestion(
  { example, answer, claim, test, isSaved }: QuestionItem,
  isOutdated: boolean,
): Pick<Row, "label" | "description" | "tooltip" | "icon" | "abilities"> {
  if (!answer) {
    const label = worded({ ...example, shown: endOf(example.shown) });
    const description = isOutdated ? "before the last change" : example.why;
    const tooltip = `${worded(example)}\n${description}`;
    return { label, description, tooltip, icon: ["question"], abilities: ["answer"] };
  }
  return {
    label: `${endOf(example.shown)} ${claim}`,
    description: inOneLine(`${isSaved ? "saved: " : ""}${test}`),
    tooltip: `${example.shown} ${claim}\n\n${test}`.trim(),
    icon: answer === "skip" ? ["dash"] : ["beaker", "testing.iconPassed"],
    abilities: isSaved ? [] : ["change"],
  };
}

function aboutFailure({ statement, expected, actual, message, cases }: FailureItem) {
  const description = actual ? `expected ${expected}, got ${actual}` : message;
  const tooltip = [statement, description, ...cases].filter(Boolean).join("\n");
  return { description: inOneLine([description, statement].filter(Boolean).join(" · ")), tooltip };
}

/** A view cuts a row at its end, where a long set-up would push the call and its outcome. */
function endOf(shown: string): string {
  const characters = Array.from(shown);
  if (characters.length <= LONGEST_CALL) return shown;
  return `…${characters.slice(-LONGEST_CALL).join("")}`;
}

function inOneLine(text: string): string {
  return text.replace(/\s*\n\s*/g, " ");
}
