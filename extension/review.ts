// Warnings and examples under the function that has the ghost text.
import * as vscode from "vscode";
import type { Answer, Answers } from "./answers";
import type { SearchProgress } from "./protocol";
import { LINKED_COMMANDS, reviewText } from "./reviewText";

export class Review implements vscode.Disposable {
  // A comment thread wraps in a narrow editor, takes clicks, and leaves the focus alone.
  private readonly controller = vscode.comments.createCommentController("lsr", "LSR");
  private thread: vscode.CommentThread | undefined;
  private shown = "";
  private progress: SearchProgress | undefined;

  constructor(private readonly answers: Answers) {}

  get result(): string | undefined {
    return this.progress?.result;
  }

  show(latest: SearchProgress | undefined) {
    const progress = latest?.state === "dismissed" ? undefined : latest;
    this.progress = progress;
    const text = progress ? reviewText(progress) : "";
    const hasExamples = !!progress?.questions.some(({ answer }) => !answer);
    void vscode.commands.executeCommand("setContext", "lsr.hasExamples", hasExamples);
    const isInPlace = this.thread?.uri.toString() === progress?.uri;
    // While the file does not parse, the server cannot say where the function is.
    const line =
      (progress && lineBelow(progress)) ?? (isInPlace ? this.thread?.range.end.line : undefined);
    const shown = JSON.stringify([text, line, progress?.uri, progress?.label]);
    if (shown === this.shown) return;
    this.shown = shown;
    if (!text || !isInPlace || this.thread?.range.end.line !== line) {
      this.thread?.dispose();
      this.thread = undefined;
    }
    if (!progress || !text || line === undefined) return;
    const body = new vscode.MarkdownString(text);
    body.isTrusted = { enabledCommands: LINKED_COMMANDS };
    const uri = vscode.Uri.parse(progress.uri);
    this.thread ??= this.controller.createCommentThread(
      uri,
      new vscode.Range(line, 0, line, 0),
      [],
    );
    const { thread } = this;
    const author = { name: "What the tests leave open" };
    thread.comments = [{ body, author, mode: vscode.CommentMode.Preview }];
    thread.label = `LSR: ${progress.label}`;
    thread.canReply = false;
    thread.collapsibleState = vscode.CommentThreadCollapsibleState.Expanded;
  }

  /** Rows keep their numbers. Without one, it is the first that has no answer yet. */
  async answer(answer: Answer | "withdraw", number?: number) {
    const { result = "", questions = [] } = this.progress ?? {};
    const question =
      number === undefined ? questions.find((each) => !each.answer) : questions[number];
    if (!question) return;
    if (answer === "withdraw") await this.answers.withdraw(result, question.example);
    else await this.answers.answer(result, question.example, answer);
  }

  async ask() {
    if (this.progress) await this.answers.ask(this.progress.result, this.progress.name);
  }

  dispose() {
    this.controller.dispose();
  }
}

/** On the function's last line, the thread would come between the old body and the ghost text. */
function lineBelow({ uri, lines: [, last] }: SearchProgress): number | undefined {
  const document = vscode.workspace.textDocuments.find((each) => each.uri.toString() === uri);
  if (!document || last === undefined) return undefined;
  return Math.min(last + 1, document.lineCount - 1);
}
