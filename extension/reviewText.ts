// The review beside the code, as Markdown in which the user's text stays text. It is pure.
import type { ExampleItem, QuestionItem, SearchProgress } from "./protocol";

export const LINKED_COMMANDS = ["lsr.answerExample", "lsr.accept", "lsr.saveTests", "lsr.tryCall"];
const ANSWERS = { right: "Right", wrong: "Wrong", skip: "Does not matter" };
const NO_OUTCOME = "takes too long, or gives too much to show";

export function worded({ shown, outcome }: ExampleItem): string {
  if (!outcome) return `${shown} ${NO_OUTCOME}`;
  return outcome.startsWith("raises ") ? `${shown} ${outcome}` : `${shown} gives ${outcome}`;
}

/** Empty if there is nothing to review. What comes and goes stands last, so that no row moves. */
export function reviewText(progress: SearchProgress): string {
  const { warnings, questions, note, isOutdated } = progress;
  const parts = questions.map((question, number) =>
    question.answer ? answeredRow(question, number) : openRow(question.example, number, isOutdated),
  );
  parts.push(...warnings.map(({ message }) => `⚠ ${escaped(message)}`));
  if (note) parts.push(escaped(note));
  return parts.length ? [...parts, actions(progress).join(" · ")].join("\n\n") : "";
}

function actions({ answers, verified, edits }: SearchProgress): string[] {
  const tests = `${answers} new test${answers === 1 ? "" : "s"}`;
  const links = [link("Try a call of your own", "lsr.tryCall")];
  if (verified && edits.length)
    links.push(link(answers ? `Accept, with ${tests}` : "Accept", "lsr.accept"));
  if (answers)
    links.push(link(edits.length ? `Save only the ${tests}` : `Save ${tests}`, "lsr.saveTests"));
  return links;
}

function openRow({ shown, outcome, why }: ExampleItem, number: number, isOutdated: boolean) {
  const error = /^raises (.*)/.exec(outcome)?.[1];
  const value = outcome ? `gives ${code(outcome)}` : NO_OUTCOME;
  const remark = isOutdated ? "before the last change" : why;
  const result = error ? `raises ${code(error)}` : value;
  return `${code(shown)} ${result}  \n${answerLinks(ANSWERS, number)} — *${escaped(remark)}*`;
}

/** It takes two lines, as an open one does. */
function answeredRow({ example, claim, test, isSaved }: QuestionItem, number: number) {
  const [, verb = claim, value] = /^(should (?:not )?\w+) (.*)/s.exec(claim) ?? [];
  const links = isSaved ? "Saved" : answerLinks({ wrong: "Change", withdraw: "Withdraw" }, number);
  const made = test ? ` — ${code(/def (\w+)/.exec(test)?.[1] ?? test)}` : "";
  return `${code(example.shown)} **${verb}** ${value ? code(value) : ""}  \n${links}${made}`;
}

function answerLinks(titles: Record<string, string>, number: number): string {
  return Object.entries(titles)
    .map(([answer, title]) => link(title, "lsr.answerExample", [answer, number]))
    .join(" · ");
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
