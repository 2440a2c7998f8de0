// Shows the best body as ghost text. Ghost text can only insert, so the old body is struck
// through, the new one is offered after it, and accepting deletes the old one.
import * as vscode from "vscode";
import type { TextEdit } from "vscode-languageclient/node";
import type { SearchProgress } from "./protocol";

const [major = 0, minor = 0] = vscode.version.split(".").map(Number);
const canTriggerOneProvider = major > 1 || minor >= 114;

const rangeOf = ({ range: { start, end } }: TextEdit) =>
  new vscode.Range(start.line, start.character, end.line, end.character);

export class Ghost implements vscode.Disposable {
  private progress: SearchProgress | undefined;
  private provider: vscode.Disposable | undefined;
  private offered = "";
  private refreshing = Promise.resolve();
  /** Set by a command: the cursor goes to the ghost once, and then is the user's again. */
  private takesCursor = false;
  private readonly replaced = vscode.window.createTextEditorDecorationType({ opacity: "0.45" });
  private readonly struck = vscode.window.createTextEditorDecorationType({
    textDecoration: "line-through",
  });
  private readonly label = vscode.window.createTextEditorDecorationType({});
  private readonly subscriptions: vscode.Disposable[];

  constructor(
    private readonly extensionId: string,
    onAccepted: () => Promise<void>,
  ) {
    this.subscriptions = [
      this.replaced,
      this.struck,
      this.label,
      vscode.commands.registerCommand("lsr.finishAccepting", async (edits: TextEdit[]) => {
        const editor = vscode.window.activeTextEditor;
        this.show(undefined);
        await editor?.edit((builder) => finishAccepting(builder, edits), {
          undoStopBefore: false,
          undoStopAfter: true,
        });
        await onAccepted();
      }),
      vscode.window.onDidChangeActiveTextEditor(() => this.refresh(true)),
      vscode.window.onDidChangeTextEditorSelection((event) => this.cursorMoved(event)),
    ];
  }

  isShowing(document: vscode.TextDocument): boolean {
    return (
      this.progress?.uri === document.uri.toString() &&
      (this.progress.state === "running" || this.isAtGhost())
    );
  }

  expectResult() {
    this.takesCursor = true;
  }

  show(progress: SearchProgress | undefined) {
    this.progress = progress?.state === "dismissed" ? undefined : progress;
    this.refresh(false);
  }

  /** Bring the cursor, and with it the ghost text, back to the function. */
  async reveal() {
    if (!this.progress) return;
    await vscode.window.showTextDocument(vscode.Uri.parse(this.progress.uri), {
      viewColumn: this.editorOfSearch()?.viewColumn,
    });
    this.takesCursor = true;
    this.refresh(true);
  }

  private editorOfSearch() {
    const editors = [vscode.window.activeTextEditor, ...vscode.window.visibleTextEditors];
    return editors.find(
      (editor) => editor && editor.document.uri.toString() === this.progress?.uri,
    );
  }

  /** The edits, unless they were made for a text that has changed since. */
  private editsFor(document: vscode.TextDocument | undefined): TextEdit[] {
    const progress = this.progress;
    return progress &&
      progress.uri === document?.uri.toString() &&
      progress.version === document.version
      ? progress.edits
      : [];
  }

  private isAtGhost(): boolean {
    const editor = vscode.window.activeTextEditor;
    const [body] = this.editsFor(editor?.document);
    return !!editor && !!body && rangeOf(body).end.isEqual(editor.selection.active);
  }

  private cursorMoved({ kind, textEditor }: vscode.TextEditorSelectionChangeEvent) {
    const { Keyboard, Mouse } = vscode.TextEditorSelectionChangeKind;
    if (kind === Keyboard || kind === Mouse) this.takesCursor = false;
    const [body] = this.editsFor(textEditor.document);
    // A click anywhere in the struck-out body is a return to the ghost.
    if (kind === Mouse && body && textEditor.selection.isEmpty)
      this.takesCursor = rangeOf(body).contains(textEditor.selection);
    if (this.progress) this.refresh(true);
  }

  /** One refresh at a time; each reads the latest state, so the latest text wins. */
  private refresh(force: boolean) {
    this.refreshing = this.refreshing.then(() => this.draw(force)).catch(() => undefined);
  }

  private async draw(force: boolean) {
    const editor = this.editorOfSearch();
    const edits = this.editsFor(editor?.document);
    const [body] = edits;
    this.decorate(editor, body);
    if (editor && body && this.takesCursor) {
      this.takesCursor = false;
      const { end } = rangeOf(body);
      editor.selection = new vscode.Selection(end, end);
      editor.revealRange(
        new vscode.Range(end, end.translate(3)),
        vscode.TextEditorRevealType.InCenterIfOutsideViewport,
      );
    }
    const isHere = !!editor && editor === vscode.window.activeTextEditor;
    await vscode.commands.executeCommand(
      "setContext",
      "lsr.searchShown",
      isHere && (this.progress?.state === "running" || !!body),
    );
    await vscode.commands.executeCommand("setContext", "lsr.atGhost", this.isAtGhost());
    const offer = this.isAtGhost() ? JSON.stringify([editor?.document.version, edits]) : "";
    if (offer === this.offered && !(force && offer)) return;
    this.offered = offer;
    // VS Code caches a request by its providers, so only a new provider gets asked again.
    const previous = this.provider;
    this.provider = offer ? this.register() : undefined;
    previous?.dispose();
    if (!offer || !canTriggerOneProvider)
      await vscode.commands.executeCommand("editor.action.inlineSuggest.hide");
    const only = canTriggerOneProvider
      ? { explicit: false, providerId: `${this.extensionId}:*` }
      : undefined;
    if (offer) await vscode.commands.executeCommand("editor.action.inlineSuggest.trigger", only);
  }

  private register(): vscode.Disposable {
    return vscode.languages.registerInlineCompletionItemProvider("python", {
      provideInlineCompletionItems: (document, position) => {
        const edits = this.editsFor(document);
        const [body] = edits;
        if (!body || !rangeOf(body).end.isEqual(position)) return [];
        const command = { title: "", command: "lsr.finishAccepting", arguments: [edits] };
        return [
          new vscode.InlineCompletionItem(
            body.newText,
            new vscode.Range(position, position),
            command,
          ),
        ];
      },
    });
  }

  private decorate(editor: vscode.TextEditor | undefined, body: TextEdit | undefined) {
    for (const other of vscode.window.visibleTextEditors) {
      other.setDecorations(this.replaced, other === editor && body ? [rangeOf(body)] : []);
      other.setDecorations(
        this.struck,
        other === editor && body ? struckLines(other.document, body) : [],
      );
      other.setDecorations(
        this.label,
        other === editor && body ? [this.labelAt(rangeOf(body).end)] : [],
      );
    }
  }

  private labelAt(position: vscode.Position): vscode.DecorationOptions {
    const color = new vscode.ThemeColor(
      this.progress?.verified ? "testing.iconPassed" : "editorWarning.foreground",
    );
    const after = {
      contentText: `LSR: ${this.progress?.label ?? ""}`,
      color,
      margin: "0 0 0 2em",
      fontStyle: "italic",
    };
    return { range: new vscode.Range(position, position), renderOptions: { after } };
  }

  dispose() {
    this.provider?.dispose();
    for (const each of this.subscriptions) each.dispose();
  }
}

/** The new body is in by now, just after the old one, so the server's ranges still hold. */
function finishAccepting(builder: vscode.TextEditorEdit, [body, ...imports]: TextEdit[]) {
  if (body) builder.delete(rangeOf(body));
  for (const edit of imports) builder.replace(rangeOf(edit), edit.newText);
}

/** The old body's lines that the new one does not keep. */
function struckLines(document: vscode.TextDocument, body: TextEdit): vscode.Range[] {
  const whole = rangeOf(body);
  const kept = new Set(body.newText.split(/\r?\n/));
  const lines = Array.from({ length: whole.end.line - whole.start.line + 1 }, (_, n) =>
    document.lineAt(whole.start.line + n),
  );
  return lines
    .filter((line) => !kept.has(line.text))
    .flatMap(
      (line) =>
        line.range
          .with(line.range.start.with(undefined, line.firstNonWhitespaceCharacterIndex))
          .intersection(whole) ?? [],
    );
}
