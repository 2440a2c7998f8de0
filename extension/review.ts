// Warnings and examples under the function, and the user's answers to them.
import * as vscode from "vscode";
import type { Connection } from "./connection";
import type { FunctionCommands } from "./functionCommands";
import type { ExampleItem, SearchProgress } from "./protocol";
import { LINKED_COMMANDS, reviewText } from "./reviewText";

export type Answer = "right" | "wrong" | "skip";

export class Review implements vscode.Disposable {
  // A comment thread wraps in a narrow editor, takes clicks, and leaves the focus alone.
  private readonly controller = vscode.comments.createCommentController("lsr", "LSR");
  private thread: vscode.CommentThread | undefined;
  private shown = "";
  private examples: ExampleItem[] = [];

  constructor(
    private readonly connection: Connection,
    private readonly commands: FunctionCommands,
  ) {}

  show(progress: SearchProgress | undefined) {
    const isOn = progress && progress.state !== "dismissed";
    const text = isOn ? reviewText(progress) : "";
    const line = progress && lineBelow(progress);
    this.examples = isOn ? progress.examples : [];
    void vscode.commands.executeCommand("setContext", "lsr.hasExamples", !!this.examples.length);
    const shown = JSON.stringify([text, line, progress?.uri, progress?.label]);
    if (shown === this.shown) return;
    this.shown = shown;
    const isInPlace = this.thread?.uri.toString() === progress?.uri;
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

  async answer(answer: Answer, number = 0) {
    const example = this.examples[number];
    let problem = "";
    while (example) {
      const value = answer === "wrong" ? await rightOutcome(example, problem) : "";
      if (value === undefined) return;
      problem = await this.commands.answer({ call: example.call, answer, value });
      if (!problem) return;
      if (answer !== "wrong") return void vscode.window.showWarningMessage(problem);
    }
  }

  /** The tests' files are saved too, unless that would save the user's other edits. */
  async saveTests() {
    const dirty = vscode.workspace.textDocuments.filter((each) => each.isDirty);
    const { status, message, files = [] } = await this.connection.execute("lsr.saveAnswers");
    if (status !== "ok") {
      if (await vscode.window.showErrorMessage(message, "Try again")) await this.saveTests();
      return;
    }
    for (const { uri } of files) {
      const document = await vscode.workspace.openTextDocument(vscode.Uri.parse(uri));
      if (!dirty.includes(document)) await document.save();
      vscode.window.setStatusBarMessage(
        `${message} See ${vscode.workspace.asRelativePath(document.uri)}.`,
        10_000,
      );
    }
  }

  dispose() {
    this.controller.dispose();
  }
}

/** On the function's last line, the thread would come between the old body and the ghost text. */
function lineBelow({ uri, lines: [, last], edits }: SearchProgress): number | undefined {
  const document = vscode.workspace.textDocuments.find((each) => each.uri.toString() === uri);
  if (!document || last === undefined) return undefined;
  const line = edits.length ? last + 1 : last;
  return Math.min(line, document.lineCount - 1);
}

async function rightOutcome({ shown, others }: ExampleItem, problem: string) {
  const title = `What should ${shown} give?`;
  if (others.length && !problem) {
    const rivals = others.map((value) => ({
      label: value.replaceAll("$(", "\\$("),
      description: "as another passing body does",
      value,
    }));
    const items = [...rivals, { label: "Something else…", value: "" }];
    const picked = await vscode.window.showQuickPick(items, { title });
    if (!picked) return undefined;
    if (picked.value) return picked.value;
  }
  return vscode.window.showInputBox({
    title,
    prompt: problem || "A Python value, or: raises ValueError. Leave it empty for anything else.",
  });
}
