// What the ghost text should be, from the server's progress and the editor's state. It is pure.
import type { TextEdit } from "vscode-languageclient/node";
import type { Position, SearchProgress } from "./protocol";

type Range = TextEdit["range"];

export interface View {
  uri: string;
  version: number;
  cursor: Position;
  /** Of the document. */
  end: Position;
  /** Ghost text would take the Escape that ends a selection or several cursors. */
  isSelecting: boolean;
  textOf(range: Range): string;
}

export interface Picture {
  /** Only the lines that differ. */
  change: TextEdit;
  /**
   * Where the ghost text hangs: at the end of the change. If that is the end of the document,
   * at its start, since the examples would else come between the old lines and the new.
   */
  at: Position;
  imports: TextEdit[];
  isAtGhost: boolean;
  /** Whether the cursor has to go there now. */
  takesCursor: boolean;
}

export class GhostState {
  progress: SearchProgress | undefined;
  /** The cursor follows the ghost only while it is still where the user or the ghost left it. */
  private leash: Position | "anywhere" | undefined;

  /** A command has been given, with the cursor here. */
  expectResult(cursor: Position) {
    this.leash = cursor;
  }

  bringBack() {
    this.leash = "anywhere";
  }

  show(progress: SearchProgress | undefined) {
    this.progress = progress?.state === "dismissed" ? undefined : progress;
  }

  /** A click in the lines that would go is a return to the ghost. */
  click(view: View) {
    const range = this.editsFor(view)[0]?.range;
    if (range && compare(range.start, view.cursor) < 0 && compare(view.cursor, range.end) <= 0)
      this.bringBack();
  }

  /** The edits, unless they were made for another text. */
  editsFor(view: View): TextEdit[] {
    if (!this.progress || !this.isCurrent(view)) return [];
    const [body, ...imports] = this.progress.edits;
    return body ? [narrowed(body, view.textOf(body.range)), ...imports] : [];
  }

  isCurrent(view: View): boolean {
    return this.progress?.uri === view.uri && this.progress.version === view.version;
  }

  picture(view: View): Picture | undefined {
    const [change, ...imports] = this.editsFor(view);
    if (!change) return undefined;
    const { start, end } = change.range;
    const at = compare(end, view.end) === 0 ? start : end;
    if (view.isSelecting) return { change, at, imports, isAtGhost: false, takesCursor: false };
    const { leash } = this;
    const isThere = compare(view.cursor, at) === 0;
    const follows = leash === "anywhere" || (!!leash && compare(leash, view.cursor) === 0);
    this.leash = isThere || follows ? at : undefined;
    return { change, at, imports, isAtGhost: isThere || follows, takesCursor: follows && !isThere };
  }
}

/** What is left to do once VS Code has put in the ghost text, or the start of it. */
export function afterInserting({ change, at, imports }: Picture, inserted: string): TextEdit[] {
  const { start, end } = change.range;
  const insertedEnd = advanced(at, linesOf(inserted));
  const isAtTheEnd = compare(at, end) === 0;
  const moved = {
    line: end.line + insertedEnd.line - at.line,
    character:
      end.line === at.line ? insertedEnd.character + end.character - at.character : end.character,
  };
  const range = { start, end: isAtTheEnd ? insertedEnd : moved };
  return [{ range, newText: change.newText }, ...imports];
}

/** The same edit, without the lines at either end that it leaves as they are. */
export function narrowed({ range, newText }: TextEdit, oldText: string): TextEdit {
  const before = linesOf(oldText);
  const after = linesOf(newText);
  const most = Math.min(before.length, after.length);
  let head = 0;
  let tail = 0;
  while (head < most && before[head] === after[head]) head++;
  while (head + tail < most && before.at(-1 - tail) === after.at(-1 - tail)) tail++;
  return {
    range: {
      start: advanced(range.start, before.slice(0, head)),
      end: advanced(range.start, before.slice(0, before.length - tail)),
    },
    newText: after.slice(head, after.length - tail).join(""),
  };
}

/** The lines that an import's edit brings. */
export function addedLines({ newText }: TextEdit, oldText: string): string[] {
  const old = new Set(oldText.split(/\r?\n/));
  return newText.split(/\r?\n/).filter((line) => line.trim() && !old.has(line));
}

/** Each with the line end before it, as a body's edit has them. */
function linesOf(text: string): string[] {
  return text.match(/^[^\r\n]+|(\r\n|\r|\n)[^\r\n]*/g) ?? [];
}

function advanced(position: Position, lines: string[]): Position {
  return lines.reduce(({ line, character }, text) => {
    const { length } = text.replace(/^[\r\n]+/, "");
    return length === text.length
      ? { line, character: character + length }
      : { line: line + 1, character: length };
  }, position);
}

function compare(first: Position, second: Position): number {
  return first.line - second.line || first.character - second.character;
}
