import assert from "node:assert/strict";
import { test } from "node:test";
import { addedLines, afterInserting, GhostState, narrowed } from "../../extension/ghostState";
import { functionRow, rowsOf } from "../../extension/resultRows";
import { reviewText } from "../../extension/reviewText";

const at = (line, character) => ({ line, character });
const OLD = "\n    a = 1\n    b = 2  # kept\n    return a";
const RANGE = { start: at(0, 8), end: at(3, 12) };
const progress = (newText, more) => ({
  uri: "m.py",
  version: 1,
  state: "running",
  edits: [{ range: RANGE, newText }],
  ...more,
});
const view = (cursor, more) => ({
  uri: "m.py",
  version: 1,
  cursor,
  end: at(99, 0),
  textOf: () => OLD,
  ...more,
});

function started() {
  const state = new GhostState();
  state.expectResult(at(0, 2));
  state.show(progress("\n    return 1"));
  return state;
}

test("the first line brings the cursor to the ghost, once", () => {
  const state = started();
  assert.equal(state.picture(view(at(0, 2))).takesCursor, true);
  assert.equal(state.picture(view(at(3, 12))).isAtGhost, true);
  assert.equal(state.picture(view(at(0, 2))).isAtGhost, false);
});

test("a cursor that has moved before the first line stays where it is", () => {
  const { takesCursor, isAtGhost } = started().picture(view(at(9, 0)));
  assert.deepEqual([takesCursor, isAtGhost], [false, false]);
});

test("a cursor at the ghost follows it to another change", () => {
  const state = started();
  state.picture(view(at(3, 12)));
  state.show(progress(OLD.replace("1", "7")));
  const { takesCursor, change } = state.picture(view(at(3, 12)));
  assert.deepEqual([takesCursor, change.range.end], [true, at(1, 9)]);
});

test("several cursors are left alone", () => {
  const { takesCursor, isAtGhost } = started().picture(view(at(3, 12), { isSelecting: true }));
  assert.deepEqual([takesCursor, isAtGhost], [false, false]);
});

test("only a click in the old lines brings it back", () => {
  for (const [cursor, returns] of [
    [at(2, 3), true],
    [at(0, 3), false],
    [at(4, 0), false],
  ]) {
    const state = started();
    state.click(view(cursor));
    assert.equal(state.picture(view(cursor)).takesCursor, returns);
  }
});

test("edits for another text, another file or a dismissed search are not drawn", () => {
  const state = started();
  assert.equal(state.picture(view(at(0, 2), { version: 2 })), undefined);
  assert.equal(state.picture(view(at(0, 2), { uri: "n.py" })), undefined);
  assert.equal(state.picture(view(at(0, 2))).takesCursor, true);
  state.show(progress("\n    return 1", { state: "dismissed" }));
  assert.equal(state.picture(view(at(3, 12))), undefined);
});

test("a change, an insertion and a deletion show alone, with any line ends", () => {
  for (const newline of ["\n", "\r\n"]) {
    for (const [from, to, start, end, newText] of [
      ["2", "3", at(1, 9), at(2, 17), "\n    b = 3  # kept"],
      ["1", "1\n    c = 0", at(1, 9), at(1, 9), "\n    c = 0"],
      ["\n    a = 1", "", at(0, 8), at(1, 9), ""],
    ]) {
      const spelled = (text) => text.replaceAll("\n", newline);
      const edit = { range: RANGE, newText: spelled(OLD.replace(from, to)) };
      assert.deepEqual(narrowed(edit, spelled(OLD)), {
        range: { start, end },
        newText: spelled(newText),
      });
    }
  }
});

test("an import's preview has only what is new", () => {
  assert.deepEqual(addedLines({ newText: "import os\nimport re\n\n" }, "import os\n"), [
    "import re",
  ]);
});

test("a user's text cannot become a link in the review", () => {
  const trap = "`[x](command:lsr.accept)";
  const text = reviewText({
    ...progress(""),
    warnings: [{ message: trap }],
    questions: [
      { example: { shown: trap, outcome: "1", why: "so" }, answer: "" },
      { example: { shown: "f()" }, answer: "wrong", claim: `should give ${trap}`, test: trap },
    ],
  });
  assert.ok(text.includes("\\`\\[x\\]\\(command\\:") && text.includes(`\`\` ${trap} \`\``));
  assert.ok(!text.replaceAll(`\`\` ${trap} \`\``, "").includes("[x]("));
  assert.equal(reviewText({ ...progress(""), warnings: [], questions: [] }), "");
});

test("at the end of a file, the ghost text comes before the old lines", () => {
  const last = { end: RANGE.end };
  const picture = started().picture(view(at(0, 2), last));
  assert.deepEqual(picture.at, RANGE.start);
  const [rest] = afterInserting(picture, "\n    return");
  assert.deepEqual(rest, { range: { start: at(0, 8), end: at(4, 12) }, newText: "\n    return 1" });
});

test("an example keeps its place and its id in the view, whatever else comes", () => {
  const example = { shown: "f(0)", outcome: "0", why: "zero" };
  const open = { id: "a", state: "passed", hasBody: true, answers: 0, failures: [], warnings: [] };
  open.questions = [{ example, answer: "" }];
  const answered = {
    ...open,
    state: "failed",
    message: "So.",
    failures: [{ id: "t.py::test_it", expected: "1", actual: "0", cases: [] }],
    questions: [{ example, answer: "wrong", claim: "should give 1", test: "def test():\n    x" }],
  };
  const [before] = rowsOf(open);
  const [after, ...others] = rowsOf(answered);
  assert.deepEqual([after.id, after.label], [before.id, "f(0) should give 1"]);
  assert.equal(others.at(-1).description, "expected 1, got 0");
  assert.ok(functionRow(open, "").abilities.includes("accept"));
  assert.ok(!functionRow(answered, "").abilities.includes("accept"));
});

test("a long set-up leaves the call and its outcome in sight", () => {
  const shown = `${"shelf.add(book); ".repeat(20)}len(shelf)`;
  const questions = [{ example: { shown, outcome: "20", why: "" }, answer: "" }];
  const [row] = rowsOf({ id: "a", state: "passed", failures: [], warnings: [], questions });
  assert.match(row.label, /^….{0,80}len\(shelf\) gives 20$/);
  assert.ok(row.tooltip.startsWith(shown));
});
