// Import: a model's file from another fitd, from LightGBM or from XGBoost becomes a version.

import { kept } from "../lib/address.js";
import { ApiError, call, namesOf } from "../lib/api.js";
import { form, h } from "../lib/dom.js";
import { field, pointAt, select } from "../lib/fields.js";
import { card, folded, pageHeading } from "../lib/layout.js";
import { go, path, refOf } from "../lib/links.js";
import { actionRow, attempt } from "../lib/states.js";
import { asName } from "../lib/uploads.js";

/** @import { Page, Summary } from "../lib/types.js" */

/** @type {[string, string][]} */
const formats = [
  ["fitd", "fitd (.fitd)"],
  ["lightgbm", "LightGBM (text)"],
  ["xgboost", "XGBoost (JSON)"],
];

// What the files of other libraries may leave unsaid: each option's name, label and help.
const questions = [
  ["target", "Column that it predicts", "The file does not hold this name."],
  ["classes", "Classes", "For a classifier: its labels in order, such as no,yes."],
];
const rareQuestions = [
  ["features", "Features", "The names of all its columns in order, with commas."],
  ["categories", "Categories", 'The levels in the order of their codes: {"plan":["basic","plus"]}'],
  ["rounds", "Rounds", "How many rounds of boosting to keep."],
];

/**
 * @param {File} file
 * @returns {Promise<string>} the format that its first bytes suggest
 */
async function formatOf(file) {
  const start = (await file.slice(0, 16).text()).trimStart();
  return start.startsWith("tree") ? "lightgbm" : start.startsWith("{") ? "xgboost" : "fitd";
}

/**
 * @param {string[]} question
 * @returns {HTMLElement}
 */
function questionField([name, label, help]) {
  return field(label, kept(name, h("input", { name, autocomplete: "off" })), help);
}

/** @type {Page} */
export async function importPage() {
  let models = await namesOf("models");
  const file = h("input", { type: "file", required: true });
  const format = kept("format", Object.assign(select(formats), { name: "format" }));
  const name = kept("name", h("input", { name: "name", autocomplete: "off" }));
  const effect = h("span");
  const replaces = h("input", { type: "checkbox" });
  const replacing = h("label", {}, replaces, " Let it replace the live version");
  const foreign = h(
    "div",
    { class: "stack" },
    h("div", { class: "fields wide" }, questions.map(questionField)),
    folded("More options", h("div", { class: "fields" }, rareQuestions.map(questionField))),
  );
  const outlet = h("div");
  const progress = h("progress", { "aria-label": "Import", hidden: true });
  const chosenName = () => name.value.trim() || name.placeholder;

  function update() {
    // An exported file is named after its model and its version, as in churn-3.fitd.
    name.placeholder = asName(file.files?.[0]?.name.replace(/(-\d+)?\.\w+$/, "") ?? "") || "model";
    foreign.hidden = format.value === "fitd";
    replacing.hidden = !models.includes(chosenName());
    effect.textContent = replacing.hidden
      ? "This is a new model, and is served at once."
      : `This adds a version to ${chosenName()}, and keeps the old ones.`;
  }
  update();
  file.onchange = async () => {
    if (file.files?.[0]) format.value = await formatOf(file.files[0]);
    update();
  };

  async function submit() {
    models = await namesOf("models"); // the name may have been taken since the page was drawn
    update();
    const given = [...foreign.querySelectorAll("input")].map((input) => [input.name, input.value]);
    const query = {
      ...(!foreign.hidden && { format: format.value, ...Object.fromEntries(given) }),
      promote: replacing.hidden || replaces.checked ? "auto" : "false",
    };
    progress.hidden = false;
    try {
      /** @type {Summary} */
      const stored = await call("POST", path`/v1/models/${chosenName()}/import`, {
        file: file.files?.[0],
        query,
      });
      if (element.isConnected) go(path`#/models/${refOf(stored)}`);
    } catch (error) {
      if (error instanceof ApiError) pointAt(element, error.field);
      throw error;
    } finally {
      progress.hidden = true;
    }
  }

  const element = form(
    () => attempt(outlet, submit),
    card(
      "What to import",
      null,
      h(
        "div",
        { class: "fields wide" },
        field("Model file", file, "From Export in fitd, or from save_model in Python."),
        field("Made by", format),
      ),
      foreign,
    ),
    card(
      "Where to keep it",
      null,
      h("div", { class: "fields wide" }, field("Model name", name, effect)),
      replacing,
    ),
    progress,
    outlet,
    actionRow(h("button", { class: "primary large" }, "Import")),
  );
  element.oninput = update;
  return [pageHeading("Import a model", "Serve a model that was trained elsewhere."), element];
}
