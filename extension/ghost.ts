// Draws the best body as ghost text. Ghost text can only insert, so the old lines are struck
// through, the new ones are offered after them, and accepting deletes the old ones.
import * as vscode from "vscode";
import type { TextEdit } from "vscode-languageclient/node";
import { afterInserting, GhostState, type Picture, type View } from "./ghostState";
import { Marks, rangeOf } from "./marks";
import type { Position, SearchProgress } from "./protocol";

const [major = 0, minor = 0] = vscode.version.split(".").map(Number);
const canTriggerOneProvider = major > 1 || minor >= 114;
// VS Code hides ghost text when the editor loses the focus, and tells nobody when that returns.
const RETRIGGER_MILLISECONDS = 400;

const positionOf = ({ line, character }: Position) => new vscode.Position(line, character);

function viewOf({ document, selection, selections }: vscode.TextEditor): View {
  return {
    uri: document.uri.toString(),
    version: document.version,
    cursor: selection.active,
    end: document.lineAt(document.lineCount - 1).range.end,
    isSelecting: selections.length > 1 || !selection.isEmpty,
    textOf: (range) => document.getText(rangeOf({ range })),
  };
}

export class Ghost implements vscode.Disposable {
  private readonly state = new GhostState();
  private readonly marks = new Marks();
  private provider: vscode.Disposable | undefined;
  private offered: { key: string; picture: Picture } | undefined;
  /** When VS Code accepts by itself, the server's dismissal may overtake the rest of the edit. */
  private lastOffer: SearchProgress | undefined;
  /** What is left to do if the last change turns out to be VS Code's "Accept Word". */
  private rest: TextEdit[] | undefined;
  private refreshing = Promise.resolve();
  private readonly timer = setInterval(() => {
    if (this.offered && canTriggerOneProvider) void this.trigger();
  }, RETRIGGER_MILLISECONDS);
  private readonly subscriptions: vscode.Disposable[];

  constructor(
    private readonly extensionId: string,
    private readonly onAccepted: (progress: SearchProgress) => Promise<void>,
  ) {
    this.subscriptions = [
      this.marks,
      vscode.commands.registerCommand("lsr.finishAccepting", (picture: Picture) =>
        this.apply(afterInserting(picture, picture.change.newText), { continuesAnEdit: true }),
      ),
      vscode.window.onDidChangeActiveTextEditor(() => this.refresh({ force: true })),
      vscode.window.onDidChangeVisibleTextEditors(() => this.refresh()),
      vscode.workspace.onDidChangeTextDocument((event) => this.textChanged(event)),
      vscode.window.onDidChangeTextEditorSelection((event) => this.cursorMoved(event)),
    ];
  }

  isShowing(document: vscode.TextDocument): boolean {
    const { progress } = this.state;
    return (
      progress?.uri === document.uri.toString() && (progress.state === "running" || !!this.offered)
    );
  }

  /** The id of the result on show. */
  get result(): string | undefined {
    return this.state.progress?.result;
  }

  expectResult() {
    const editor = vscode.window.activeTextEditor;
    if (!editor) return this.state.bringBack();
    const { active } = editor.selection;
    editor.selection = new vscode.Selection(active, active);
    this.state.expectResult(active);
  }

  show(progress: SearchProgress | undefined) {
    this.state.show(progress);
    this.refresh();
  }

  /** Bring the cursor, and with it the ghost text, back to the function. */
  async reveal() {
    const { progress } = this.state;
    if (!progress) return;
    await vscode.window.showTextDocument(vscode.Uri.parse(progress.uri), {
      viewColumn: this.editorOfSearch()?.viewColumn,
      preview: false,
    });
    this.state.bringBack();
    this.refresh({ force: true });
  }

  /** Whether there was anything to accept. It does not depend on the ghost text being drawn. */
  async accept(): Promise<boolean> {
    const editor = this.editorOfSearch();
    if (!editor || !this.state.isCurrent(viewOf(editor))) return false;
    await this.apply(this.state.editsFor(viewOf(editor)), { continuesAnEdit: false });
    return true;
  }

  private async apply(edits: TextEdit[], { continuesAnEdit }: { continuesAnEdit: boolean }) {
    const editor = continuesAnEdit ? vscode.window.activeTextEditor : this.editorOfSearch();
    const progress = this.state.progress ?? this.lastOffer;
    const isApplied = await editor?.edit(
      (builder) => {
        for (const edit of edits) {
          builder.delete(rangeOf(edit));
          builder.insert(rangeOf(edit).end, edit.newText);
        }
      },
      { undoStopBefore: !continuesAnEdit, undoStopAfter: true },
    );
    if (!isApplied || !progress) return;
    this.show(undefined);
    await this.onAccepted(progress);
  }

  private editorOfSearch() {
    const editors = [vscode.window.activeTextEditor, ...vscode.window.visibleTextEditors];
    return editors.find(
      (editor) => editor && editor.document.uri.toString() === this.state.progress?.uri,
    );
  }

  private textChanged({ document, contentChanges }: vscode.TextDocumentChangeEvent) {
    const [change, second] = contentChanges;
    if (!change || document.uri.toString() !== this.lastOffer?.uri) return;
    const picture = this.offered?.picture;
    this.rest = undefined;
    if (second || !picture || !change.range.isEmpty) return;
    const { newText } = picture.change;
    const isPart = newText !== change.text && newText.startsWith(change.text);
    if (isPart && change.range.end.isEqual(positionOf(picture.at)))
      this.rest = afterInserting(picture, change.text);
  }

  private cursorMoved({ kind, textEditor }: vscode.TextEditorSelectionChangeEvent) {
    const { rest } = this;
    this.rest = undefined;
    // A body is accepted whole. Typing, the mouse and other extensions all have a kind.
    if (rest && kind === undefined) return void this.apply(rest, { continuesAnEdit: true });
    if (kind === vscode.TextEditorSelectionChangeKind.Mouse && textEditor.selection.isEmpty)
      this.state.click(viewOf(textEditor));
    if (this.state.progress) this.refresh({ force: true });
  }

  /**
   * One refresh at a time; each reads the latest state, so the latest text wins.
   * With `force`, the ghost text is offered again although it has not changed.
   */
  private refresh({ force = false } = {}) {
    this.refreshing = this.refreshing.then(() => this.draw(force)).catch(() => undefined);
  }

  private async draw(force: boolean) {
    const editor = this.editorOfSearch();
    const picture = editor && this.state.picture(viewOf(editor));
    this.marks.draw(editor, this.state.progress, picture);
    if (editor && picture?.takesCursor) {
      const end = positionOf(picture.at);
      editor.selection = new vscode.Selection(end, end);
      editor.revealRange(
        new vscode.Range(end, end.translate(3)),
        vscode.TextEditorRevealType.InCenterIfOutsideViewport,
      );
    }
    const isHere = !!editor && editor === vscode.window.activeTextEditor;
    const isAtGhost = isHere && !!picture?.isAtGhost;
    await vscode.commands.executeCommand("setContext", "lsr.searchShown", isHere);
    await vscode.commands.executeCommand("setContext", "lsr.atGhost", isAtGhost);
    await this.offer(isAtGhost ? picture : undefined, editor?.document.version, force);
  }

  private async offer(picture: Picture | undefined, version: number | undefined, force: boolean) {
    const key = picture && JSON.stringify([version, picture.change, picture.imports]);
    if (key === this.offered?.key && !(force && key)) return;
    this.offered = key ? { key, picture } : undefined;
    if (key) this.lastOffer = this.state.progress;
    // VS Code caches a request by its providers, so only a new provider gets asked again.
    const previous = this.provider;
    this.provider = key ? this.register(picture, version) : undefined;
    previous?.dispose();
    if (!key || !canTriggerOneProvider)
      await vscode.commands.executeCommand("editor.action.inlineSuggest.hide");
    if (key) await this.trigger();
  }

  private trigger() {
    const only = canTriggerOneProvider
      ? { explicit: false, providerId: `${this.extensionId}:*` }
      : undefined;
    return vscode.commands.executeCommand("editor.action.inlineSuggest.trigger", only);
  }

  private register(picture: Picture, version: number | undefined): vscode.Disposable {
    const uri = this.state.progress?.uri;
    return vscode.languages.registerInlineCompletionItemProvider("python", {
      provideInlineCompletionItems: (document, position) => {
        const isCurrent = document.uri.toString() === uri && document.version === version;
        if (!isCurrent || !positionOf(picture.at).isEqual(position)) return [];
        const command = { title: "", command: "lsr.finishAccepting", arguments: [picture] };
        const here = new vscode.Range(position, position);
        return [new vscode.InlineCompletionItem(picture.change.newText, here, command)];
      },
    });
  }

  dispose() {
    clearInterval(this.timer);
    this.provider?.dispose();
    for (const each of this.subscriptions) each.dispose();
  }
}
