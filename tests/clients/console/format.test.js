import assert from "node:assert/strict";
import { test } from "node:test";
import { number, span, stageTitle } from "../../../src/console/lib/format.js";

test("numbers keep the digits that tell them apart", () => {
  const shown = [0, -0, 2024, 0.123456, 1234567.8, -1.74e21, 1.2e-11, null].map((value) =>
    number(value),
  );
  assert.deepEqual(shown, ["0", "0", "2024", "0.1235", "1,234,568", "-1.74e+21", "1.2e-11", "–"]);
  assert.equal(span(51.500057, 51.500985), "51.50006 to 51.50099");
  assert.equal(span(1500.02, 1500.34), "1500.02 to 1500.34");
  assert.equal(span("2024-01-01T00:00:00Z", "2024-03-01"), "2024-01-01 to 2024-03-01");
});

test("a job's stage names its algorithm in words", () => {
  assert.equal(
    stageTitle("searching: svm (7 of 14)"),
    "Searching: Support vector machine (7 of 14)",
  );
  assert.equal(stageTitle("fitting"), "Fitting");
});
