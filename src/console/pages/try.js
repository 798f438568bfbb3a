// Try it: ask a model about one row, or about a whole file.

import { call, send, urlOf } from "../lib/api.js";
import { button, form, h, nodes } from "../lib/dom.js";
import { field, select, suggestions } from "../lib/fields.js";
import { download, dropZone, sendTable } from "../lib/files.js";
import { measure, span } from "../lib/format.js";
import { card, folded } from "../lib/layout.js";
import { path, refOf } from "../lib/links.js";
import { actionRow, emptyState, fill, warningList } from "../lib/states.js";
import { token } from "../lib/token.js";
import { answerView, explanationView } from "../pictures/answers.js";
import { frequentItems } from "../pictures/rules.js";
import { openModel } from "./frame.js";

/** @import { Content, Feature, Model, Page, Values } from "../lib/types.js" */
/** @import { Answer, Explanations } from "../pictures/answers.js" */
/** @typedef {{ element: Content, read: () => unknown }} Question */

const FIELDS_IN_VIEW = 24;
const LEVELS_IN_A_MENU = 20;
const COVERAGE = 0.9;
const ROWS_FOR_COVERAGE = 9;
const NO_REASONS =
  "This model's answer cannot be shared out among the columns. That of a linear model, " +
  "a tree, a forest, boosting or a blend can.";

/**
 * @param {Feature} feature
 * @returns {{ element: Content, read: () => string | number | null }}
 */
function featureField({ name, type, levels, typical = levels?.[0] ?? "", min, max }) {
  const value = type === "date" ? measure(typical) : String(typical);
  const input = h("input", { value, placeholder: type === "date" ? "YYYY-MM-DD" : "missing" });
  if (type === "number") Object.assign(input, { type: "number", step: "any" });
  const control =
    type === "text"
      ? h("textarea", { rows: 3, placeholder: "missing" })
      : levels && levels.length <= LEVELS_IN_A_MENU
        ? select([...levels, ["", "(missing)"]], value)
        : input;
  const range = min !== undefined && max !== undefined && span(min, max);
  return {
    element: [
      field(name, control, range),
      control === input && levels && suggestions(input, levels),
    ],
    read: () => (control.value === "" ? null : type === "number" ? +control.value : control.value),
  };
}

/**
 * @param {Model} model
 * @returns {Question}
 */
function rowQuestion(model) {
  // Text takes a whole line, so it comes after the small fields.
  const features = [...model.features].sort(
    (a, b) => Number(a.type === "text") - Number(b.type === "text"),
  );
  const fields = features.map(featureField);
  /** @type {(from: number, to?: number) => HTMLElement} */
  const grid = (from, to) =>
    h("div", { class: "fields narrow" }, ...fields.slice(from, to).map(({ element }) => element));
  const more = fields.length - FIELDS_IN_VIEW;
  return {
    element: [grid(0, FIELDS_IN_VIEW), more > 0 && folded(`${more} more`, grid(FIELDS_IN_VIEW))],
    read: () => [Object.fromEntries(features.map(({ name }, at) => [name, fields[at].read()]))],
  };
}

/**
 * @param {Model} model
 * @returns {Promise<Question>}
 */
async function cartQuestion(model) {
  const items = await frequentItems(model);
  const boxes = items.map((value) => h("input", { type: "checkbox", value }));
  const labels = boxes.map((box) => h("label", {}, box, box.value));
  return {
    element: h("div", { class: "checks" }, labels),
    read: () => ({ items: boxes.filter((box) => box.checked).map((box) => box.value) }),
  };
}

/**
 * @param {string} text
 * @returns {string} one word of a shell command, whatever it holds
 */
function shellWord(text) {
  return `'${text.replaceAll("'", "'\\''")}'`;
}

/**
 * @param {string} url
 * @param {unknown} json
 * @returns {HTMLElement}
 */
function curlCard(url, json) {
  const command = [
    `curl ${shellWord(url)}`,
    ...(token() ? ['-H "Authorization: Bearer $TOKEN"'] : []),
    `-d ${shellWord(JSON.stringify(json))}`,
  ].join(" \\\n  ");
  const code = h("pre", { tabindex: 0 }, command);
  const outcome = h("span", { class: "muted", role: "status" });
  const copy = async () => {
    getSelection()?.selectAllChildren(code);
    // Browsers keep the clipboard from a page that came over plain HTTP, unless from localhost.
    if (isSecureContext) await navigator.clipboard.writeText(command);
    outcome.textContent = isSecureContext ? "Copied" : "Selected: now copy it";
  };
  const note = "The same question, from a terminal or your own program.";
  return card("With curl", note, code, actionRow(button("Copy", copy), outcome));
}

/**
 * @param {Model} model
 * @returns {{ verb: string, label: string, query: Values, explains: boolean }}
 */
function useOf({ task, calls, metrics }) {
  if (calls.includes("recommend")) {
    return { verb: "recommend", label: "Recommend", query: {}, explains: false };
  }
  if (!calls.includes("predict")) {
    return { verb: "transform", label: "Project", query: {}, explains: false };
  }
  const hasIntervals =
    task === "regression" && (metrics.validation?.rows ?? 0) >= ROWS_FOR_COVERAGE;
  return {
    verb: "predict",
    label: "Predict",
    query: hasIntervals ? { coverage: COVERAGE } : {},
    explains: calls.includes("explain"),
  };
}

/**
 * @param {Model} model
 * @param {string} verb
 * @returns {HTMLElement}
 */
function fileCard(model, verb) {
  const outlet = h("div", { class: "stack" });
  /** @param {File} file */
  const score = (file) =>
    sendTable(outlet, file, {}, async (transfer) => {
      const request = await send("POST", path`/v1/models/${refOf(model)}/${verb}`, {
        ...transfer,
        query: { ...transfer.query, keep: "*", dialect: "input" },
        accept: "text/csv",
      });
      const name = `${file.name.replace(/(\.\w+)?(\.gz)?$/i, "")}-scored.csv`;
      // Without a byte order mark, Excel would not read the file as UTF-8. Decoding drops any other.
      const scored = new Blob(["\ufeff", await request.response.text()]);
      const save = () => download(scored, name);
      save();
      return [
        h(
          "div",
          { class: "notice good", role: "status" },
          h("p", {}, `Saved as ${name}.`),
          actionRow(button("Download again", save)),
        ),
        warningList(JSON.parse(request.getResponseHeader("Fitd-Warnings") ?? "[]")),
      ];
    });
  const note = "It needs the model's columns. You get it back with the results added.";
  return card("Score a file", null, dropZone("Drop a CSV or Excel file here", note, score), outlet);
}

/** @type {Page} */
export async function tryPage({ name }) {
  const { model, isLive, frame } = await openModel(name, "Try it");
  const { verb, label, query, explains } = useOf(model);
  const isCart = model.task === "association";
  const question = isCart ? await cartQuestion(model) : rowQuestion(model);
  const base = path`/v1/models/${refOf(model)}`;

  // A row made up here is no real traffic, so it stays out of drift and the prediction log.
  async function answer() {
    const json = question.read();
    /** @type {[Answer, Explanations | null]} */
    const [reply, reasons] = await Promise.all([
      call("POST", `${base}/${verb}`, {
        json,
        query: isCart ? query : { ...query, record: false },
      }),
      explains ? call("POST", `${base}/explain`, { json }) : null,
    ]);
    // A program should follow the live version, where that is the one being tried.
    const url = urlOf(path`/v1/models/${isLive ? model.name : refOf(model)}/${verb}`, query);
    return [
      card("Answer", null, answerView(model, reply), warningList(reply.warnings)),
      reasons && explanationView(model, reasons),
      !reasons && model.target !== null && card("Why", NO_REASONS),
      curlCard(url, json),
    ];
  }

  const result = h(
    "div",
    { class: "stack", "aria-live": "polite" },
    emptyState(`${isCart ? "Tick some items" : "Change any of the values"}, then press ${label}.`),
  );
  let hasAsked = false;
  const ask = async () => {
    hasAsked = true;
    await fill(result, answer, { keep: true });
    result.firstElementChild?.scrollIntoView({ block: "nearest" });
  };
  const asking = form(ask, question.element, actionRow(h("button", { class: "primary" }, label)));
  // An answer that is showing keeps up with the form.
  asking.onchange = () => {
    if (hasAsked && asking.checkValidity()) fill(result, answer, { keep: true });
  };
  const asker = card(
    isCart ? "A cart" : "One row",
    isCart ? "What is in it so far?" : "It starts from typical values. An empty one is missing.",
    asking,
  );
  const sides = h("div", { class: "row top-aligned" }, asker, result);
  return nodes(frame, sides, !isCart && fileCard(model, verb));
}
