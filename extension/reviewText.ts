// The review beside the code, as Markdown in which the user's text stays text. It is pure.
import type { Example, SearchProgress } from "./protocol";

export const LINKED_COMMANDS = ["lsr.answerExample", "lsr.accept", "lsr.saveTests"];

/** Empty if there is nothing to review. */
export function reviewText(progress: SearchProgress): string {
  const { warnings, examples, note, answers, verified, edits } = progress;
  const tests = `${answers} new test${answers === 1 ? "" : "s"}`;
  const actions = [
    verified && edits.length && link(`Accept${answers ? `, with ${tests}` : ""}`, "lsr.accept"),
    answers && link(`Save ${edits.length ? "only the " : ""}${tests}`, "lsr.saveTests"),
  ].filter(Boolean);
  const parts = [...warnings.map(({ message }) => `⚠ ${escaped(message)}`), ...examples.map(row)];
  if (note) parts.push(escaped(note));
  return parts.length || answers ? [...parts, actions.join(" · ")].join("\n\n") : "";
}

function row({ shown, outcome, why }: Example, number: number): string {
  const error = /^raises (.*)/.exec(outcome)?.[1];
  const answers = Object.entries({ right: "Right", wrong: "Wrong", skip: "Does not matter" }).map(
    ([answer, title]) => link(title, "lsr.answerExample", [answer, number]),
  );
  const result = error ? `raises ${code(error)}` : `gives ${code(outcome)}`;
  return `${code(shown)} ${result}  \n${answers.join(" · ")} — *${escaped(why)}*`;
}

function link(title: string, command: string, values: unknown[] = []): string {
  return `[${title}](command:${command}?${encodeURIComponent(JSON.stringify(values))} "${title}")`;
}

function code(text: string): string {
  const fence = "`".repeat(1 + Math.max(0, ...(text.match(/`+/g) ?? []).map((run) => run.length)));
  // A browser would show several spaces as one.
  return `${fence} ${text.replace(/\s(?=\s)/g, "\u00a0").replace(/[\r\n]/g, " ")} ${fence}`;
}

function escaped(text: string): string {
  return text.replace(/[!-/:-@[-`{-~]/g, "\\$&").replace(/\s+/g, " ");
}
