// The review beside the code, as Markdown in which the user's text stays text. It is pure.
import type { ExampleItem, SearchProgress } from "./protocol";

export const LINKED_COMMANDS = ["lsr.answerExample", "lsr.accept", "lsr.saveTests"];

/** Empty if there is nothing to review. */
export function reviewText(progress: SearchProgress): string {
  const { warnings, examples, note, answers } = progress;
  const parts = [...warnings.map(({ message }) => `⚠ ${escaped(message)}`), ...examples.map(row)];
  if (note) parts.push(escaped(note));
  if (!parts.length && !answers) return "";
  return [...parts, actions(progress).join(" · ")].join("\n\n");
}

function actions({ answers, verified, edits }: SearchProgress): string[] {
  const tests = `${answers} new test${answers === 1 ? "" : "s"}`;
  const links = [];
  if (verified && edits.length)
    links.push(link(answers ? `Accept, with ${tests}` : "Accept", "lsr.accept"));
  if (answers)
    links.push(link(edits.length ? `Save only the ${tests}` : `Save ${tests}`, "lsr.saveTests"));
  return links;
}

function row({ shown, outcome, why }: ExampleItem, number: number): string {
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
