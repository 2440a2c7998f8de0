// What goes with the ghost text: its label, the lines that it replaces, and its imports.
import * as vscode from "vscode";
import type { TextEdit } from "vscode-languageclient/node";
import { addedLines, type Picture } from "./ghostState";
import type { SearchProgress } from "./protocol";

export const rangeOf = ({ range: { start, end } }: Pick<TextEdit, "range">) =>
  new vscode.Range(start.line, start.character, end.line, end.character);

interface Label {
  uri: string;
  line: number;
  title: string;
}

export class Marks implements vscode.Disposable {
  private readonly replaced = vscode.window.createTextEditorDecorationType({ opacity: "0.45" });
  private readonly struck = vscode.window.createTextEditorDecorationType({
    textDecoration: "line-through",
  });
  private readonly added = vscode.window.createTextEditorDecorationType({
    after: { color: new vscode.ThemeColor("editorGhostText.foreground"), margin: "0 0 0 2em" },
  });
  private label: Label | undefined;
  private readonly labelChanged = new vscode.EventEmitter<void>();
  // A lens has a line of its own, so no long line or narrow editor can push it out of sight.
  private readonly lenses = vscode.languages.registerCodeLensProvider("python", {
    onDidChangeCodeLenses: this.labelChanged.event,
    provideCodeLenses: ({ uri }) => {
      if (this.label?.uri !== uri.toString()) return [];
      const { line, title } = this.label;
      const command = { title, command: "lsr.showResult", tooltip: "Tab accepts, Escape cancels" };
      return [new vscode.CodeLens(new vscode.Range(line, 0, line, 0), command)];
    },
  });

  draw(editor?: vscode.TextEditor, progress?: SearchProgress, picture?: Picture) {
    for (const each of vscode.window.visibleTextEditors) {
      const own = each.document === editor?.document ? picture : undefined;
      each.setDecorations(this.replaced, own ? [rangeOf(own.change)] : []);
      each.setDecorations(this.struck, own ? struckLines(each.document, own.change) : []);
      each.setDecorations(
        this.added,
        own?.imports.map((edit) => preview(each.document, edit)) ?? [],
      );
    }
    const label = progress && picture ? labelOf(progress, picture) : undefined;
    if (JSON.stringify(label) === JSON.stringify(this.label)) return;
    this.label = label;
    this.labelChanged.fire();
  }

  dispose() {
    for (const each of [this.replaced, this.struck, this.added, this.lenses]) each.dispose();
  }
}

function labelOf(progress: SearchProgress, { change: { range }, at }: Picture): Label {
  const isBelowTheOld = at.line === range.end.line;
  return {
    uri: progress.uri,
    line: isBelowTheOld ? Math.min(range.start.line + 1, range.end.line) : at.line,
    title: `$(${progress.verified ? "pass" : "warning"})\u00a0LSR: ${progress.label}`,
  };
}

function preview(document: vscode.TextDocument, edit: TextEdit): vscode.DecorationOptions {
  const lines = addedLines(edit, document.getText(rangeOf(edit))).map((line) => line.trim());
  const { end } = document.lineAt(Math.min(edit.range.start.line, document.lineCount - 1)).range;
  const after = { contentText: `+ ${lines.join("; ")}` };
  return { range: new vscode.Range(end, end), renderOptions: { after } };
}

/** The old lines that the new ones do not repeat. */
function struckLines(document: vscode.TextDocument, change: TextEdit): vscode.Range[] {
  const whole = rangeOf(change);
  const kept = new Set(change.newText.split(/\r?\n/));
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
