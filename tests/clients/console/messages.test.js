import assert from "node:assert/strict";
import { test } from "node:test";
import { plain } from "../../../src/console/lib/messages.js";

test("advice about HTTP is left out, and the rest of it is kept", () => {
  for (const [message, shown] of [
    [
      'there is no model "a"; train it with POST /v1/models/a/train, or wait for its first job to end',
      'There is no model "a". Wait for its first job to end.',
    ],
    [
      "the body is empty; send a file that holds a table (with curl, as --data-binary @FILE)",
      "The file is empty. Send a file that holds a table.",
    ],
    [
      "the target is empty; send rows with their true answers, or call /predict",
      "The target is empty. Send rows with their true answers.",
    ],
    [
      "live was set by hand; set it again, or DELETE the alias to have it follow new versions",
      "The live version was chosen by hand.",
    ],
  ]) {
    assert.equal(plain(message), shown);
  }
});

test("an option is named as its field is, unless a button offers it", () => {
  const message = "line 2 looks like a title; remove it, or add skip_rows=2, or header=false";
  assert.equal(
    plain(message),
    "Line 2 looks like a title. Remove it, or set “skip rows” to 2, or “header” to false.",
  );
  const buttons = [{ options: { skip_rows: 2 } }, { options: { header: false } }];
  assert.equal(plain(message, buttons), "Line 2 looks like a title. Remove it.");
});

test("the user's text is never reworded", () => {
  const name = '"the body; add a=1 (with curl), or GET $1"';
  assert.equal(
    plain(`column ${name} is empty; fill ${name}`),
    `Column ${name} is empty. Fill ${name}.`,
  );
});
