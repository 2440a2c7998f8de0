// Saving the files that the server has edited, unless that would save the user's other edits too.
import * as vscode from "vscode";
import type { CommandResult } from "./protocol";

const MESSAGE_MILLISECONDS = 10_000;

export async function editAndSave(edit: () => Thenable<CommandResult>): Promise<CommandResult> {
  const dirty = new Set(vscode.workspace.textDocuments.filter((each) => each.isDirty));
  const watching = vscode.workspace.onDidSaveTextDocument((each) => dirty.delete(each));
  const result = await Promise.resolve(edit()).finally(() => void watching.dispose());
  const saved: string[] = [];
  const unsaved: string[] = [];
  for (const { uri } of result.files ?? []) {
    const document = await vscode.workspace.openTextDocument(vscode.Uri.parse(uri));
    const isSaved = !document.isDirty || (!dirty.has(document) && (await document.save()));
    (isSaved ? saved : unsaved).push(vscode.workspace.asRelativePath(document.uri));
  }
  if (saved.length)
    vscode.window.setStatusBarMessage(`LSR saved ${saved.join(", ")}.`, MESSAGE_MILLISECONDS);
  if (unsaved.length)
    void vscode.window.showInformationMessage(
      `LSR changed ${unsaved.join(", ")}. Save when you are ready: you have other edits there.`,
    );
  return result;
}
