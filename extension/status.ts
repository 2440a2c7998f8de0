// The status bar item: tests passed, candidates tried and time left.
import * as vscode from "vscode";
import type { SearchProgress } from "./protocol";

export class Status implements vscode.Disposable {
  private readonly item = vscode.window.createStatusBarItem(
    "lsr.status",
    vscode.StatusBarAlignment.Right,
    100,
  );

  private last: SearchProgress | undefined;

  constructor() {
    this.item.name = "LSR";
    this.item.command = "lsr.showSearch";
    this.item.tooltip = "Show the search";
  }

  busy(what: string) {
    this.item.text = `$(loading~spin) LSR: ${what}`;
    this.item.show();
  }

  /** A command has ended, perhaps without any progress. */
  settle() {
    this.show(this.last);
  }

  show(progress: SearchProgress | undefined) {
    this.last = progress;
    if (!progress || progress.state === "dismissed") return this.item.hide();
    const parts = [progress.label];
    if (progress.candidates) parts.push(`${progress.candidates} tried`);
    if (progress.state === "running") {
      if (progress.secondsLeft) parts.push(`${progress.secondsLeft} s left`);
      return this.busy(parts.join(" · "));
    }
    this.item.text = `$(${progress.verified ? "pass" : "warning"}) LSR: ${parts.join(" · ")}`;
    this.item.show();
  }

  dispose() {
    this.item.dispose();
  }
}
