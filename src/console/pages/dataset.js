// One data set: its warnings, its columns and its rows.

import { kept } from "../lib/address.js";
import { get, send } from "../lib/api.js";
import { ask, confirmDeletion } from "../lib/dialog.js";
import { button, h } from "../lib/dom.js";
import { field, select } from "../lib/fields.js";
import { chooseFile, download, readingOptions, sendTable, withRemedy } from "../lib/files.js";
import { count, measure, number, percent, span } from "../lib/format.js";
import { badge, card, folded, paged, pageHeading, table } from "../lib/layout.js";
import { go, link, path, trainingAddress } from "../lib/links.js";
import { attempt, emptyState, warningList } from "../lib/states.js";
import { isStale, sourceOf, tagOf } from "../lib/uploads.js";
import { refresh } from "../lib/visit.js";
import { histogram } from "../pictures/histogram.js";
import { readAgain, remedyNeedsFile, staleNotice } from "./rereading.js";

/** @import { Column, Content, Histogram, Label, Page, Profile, Remedy, Values, Warning } from "../lib/types.js" */
/** @import { Shown } from "./rereading.js" */

const COLUMNS_AT_ONCE = 24;
const PREVIEWED_COLUMNS = 60;
const ALIKE_WARNINGS_SHOWN = 3;
const TYPES = ["number", "category", "text", "tags", "date"];

// Without it, Excel takes UTF-8 for a local encoding.
const BYTE_ORDER_MARK = "\uFEFF";

/** @type {{ tag: string, words: string } | undefined} what the latest added rows did */
let addition;

/**
 * @param {Column} column
 * @returns {string}
 */
function spread({ type, min, max, mean, distinct, unit }) {
  if (type === "date" && distinct > 0) return span(min, max);
  if (type === "number" && distinct > 0) {
    return `${span(min, max)}${unit ? ` ${unit}` : ""}, mean ${number(mean, Number(max) - Number(min))}`;
  }
  return count(distinct, type === "basket" ? "distinct item" : "distinct value");
}

/**
 * @param {Profile} profile
 * @param {Column} column
 * @param {Histogram} bins
 * @param {HTMLElement} typeControl
 * @returns {HTMLElement}
 */
function columnCard(profile, column, bins, typeControl) {
  const { name, type, missing, distinct } = column;
  const predict = link("Predict this", trainingAddress({ dataset: profile.name, target: name }));
  predict.ariaLabel = `Predict this: ${name}`;
  const isClass = type === "category" && distinct <= profile.rows / 2;
  const isPredictable = distinct > 1 && (type === "number" || isClass);
  const gaps = `${count(missing)} missing (${percent(missing / profile.rows)})`;
  return h(
    "li",
    { class: "card column" },
    h("div", { class: "line" }, h("h3", {}, name), typeControl),
    h("p", { class: "muted" }, spread(column)),
    histogram(column, bins),
    h(
      "div",
      { class: "line" },
      missing > 0
        ? h("span", { class: "caution" }, gaps)
        : h("span", { class: "muted" }, "0 missing"),
      isPredictable && predict,
    ),
  );
}

/**
 * @param {Shown} shown
 * @param {Column} column
 * @param {() => Values} readOptions
 * @returns {HTMLElement}
 */
function typeChooser(shown, column, readOptions) {
  const { name } = column;
  const type = column.separator ? "tags" : column.type;
  if (type === "basket" || isLog(shown.profile)) return badge(type);
  const chooser = select(TYPES, type);
  chooser.ariaLabel = `Type of ${name}`;
  chooser.dataset.key = `type of ${name}`;
  /** @param {string} next */
  const isAgreed = async (next) => {
    const dropsSpelling = /category|text|tags/.test(type) && /number|date/.test(next);
    if (!dropsSpelling || sourceOf(shown.profile.name, shown.tag)) return true;
    const loss = "Its cells will keep their values and lose their spelling, such as leading zeros.";
    return ask(`Read ${name} as ${next}s?`, { label: "Change the type" }, h("p", {}, loss));
  };
  chooser.onchange = async () => {
    const types = { [name]: chooser.value };
    if (await isAgreed(chooser.value)) await readAgain(shown, withRemedy(readOptions(), { types }));
    chooser.value = type; // until the page is drawn again
  };
  return chooser;
}

/**
 * @param {Shown} shown
 * @param {() => Values} readOptions
 * @returns {Promise<HTMLElement>} once it is filled, so that drawing it again does not move the page
 */
function columnCards(shown, readOptions) {
  const { profile } = shown;
  return new Promise((resolve) => {
    const element = paged(
      COLUMNS_AT_ONCE,
      async (part) => {
        /** @type {{ histograms: Histogram[] }} */
        const { histograms } = await get(
          path`/v1/datasets/${profile.name}/histograms`,
          part,
        ).finally(() => setTimeout(resolve, 0, element));
        const cards = profile.columns
          .slice(part.offset, part.offset + histograms.length)
          .map((column, index) =>
            columnCard(profile, column, histograms[index], typeChooser(shown, column, readOptions)),
          );
        return [h("ul", { class: "columns" }, cards), profile.columns.length];
      },
      { key: "column" },
    );
  });
}

/**
 * @param {Label | string[] | null} value
 * @param {Column} column
 * @returns {Content}
 */
function cellOf(value, { type }) {
  if (value === null) return h("span", { class: "muted" }, "missing");
  if (Array.isArray(value)) return value.join(", ");
  const text = type === "date" ? measure(value) : String(value);
  return h("span", { class: "clipped", title: text }, text);
}

/**
 * @param {Profile} profile
 * @returns {HTMLElement}
 */
function preview({ name, columns }) {
  /** @type {[string, string][]} */
  const ranges = [];
  for (let first = 0; first < columns.length; first += PREVIEWED_COLUMNS) {
    const last = Math.min(first + PREVIEWED_COLUMNS, columns.length) - 1;
    ranges.push([
      String(first),
      `${first + 1}–${last + 1}: ${columns[first].name} to ${columns[last].name}`,
    ]);
  }
  const range = kept("from", select(ranges));
  /** @type {Parameters<typeof paged>[1]} */
  const view = async (part) => {
    const first = Number(range.value);
    /** @type {{ rows: (Label | string[] | null)[][], total: number }} */
    const { rows, total } = await get(path`/v1/datasets/${name}/rows`, part);
    const listed = table(
      "Rows",
      rows,
      columns.slice(first, first + PREVIEWED_COLUMNS).map((column, index) => ({
        head: column.name,
        cell: (cells) => cellOf(cells[first + index], column),
        numeric: column.type === "number",
      })),
    );
    return [total > 0 ? listed : emptyState("This data set has no rows."), total];
  };
  const element = paged(10, view, { key: "row" });
  range.onchange = () => paged(10, view, { key: "row", element });
  const chooser = ranges.length > 1 && h("div", { class: "fields" }, field("Columns shown", range));
  return card("Rows", null, chooser, element);
}

/**
 * @param {Profile} profile
 * @returns {boolean} whether it is a model's prediction log, which only that model writes to
 */
function isLog({ name }) {
  return name.includes("@");
}

/**
 * @param {Shown} shown
 * @returns {Promise<void>}
 */
async function addRows({ profile, outlet }) {
  const file = await chooseFile();
  if (!file) return;
  const isBaskets = profile.columns[0].type === "basket" && !/\.json(\.gz)?$/i.test(file.name);
  await sendTable(outlet, file, isBaskets ? { format: "baskets" } : {}, async (transfer) => {
    const reply = await send("POST", path`/v1/datasets/${profile.name}/rows`, transfer);
    /** @type {{ added: number, updated: number }} */
    const { added, updated } = JSON.parse(await reply.response.text());
    const updates = updated > 0 ? `, and updated ${count(updated)}` : "";
    addition = {
      tag: tagOf(reply),
      words: `${transfer.file.name} added ${count(added, "row")}${updates}.`,
    };
    if (outlet.isConnected) refresh();
    return null;
  });
}

/**
 * @param {Shown} shown
 * @returns {Content}
 */
function actions(shown) {
  const { profile, tag, outlet } = shown;
  const { name } = profile;
  const save = async () => {
    const { response } = await send("GET", path`/v1/datasets/${name}/rows`, { accept: "text/csv" });
    download(new Blob([BYTE_ORDER_MARK, response], { type: "text/csv" }), `${name}.csv`);
  };
  const remove = async () => {
    if (!(await confirmDeletion(name, "Models that were trained on it keep working."))) return;
    try {
      // A log changes with every prediction.
      await send("DELETE", path`/v1/datasets/${name}`, {
        headers: isLog(profile) ? {} : { "If-Match": tag },
      });
      go("#/data");
    } catch (error) {
      if (!isStale(error)) throw error;
      outlet.replaceChildren(staleNotice(error));
    }
  };
  return [
    !isLog(profile) && button("Add rows", () => addRows(shown)),
    button("Download", () => attempt(outlet, save)),
    button("Delete", () => attempt(outlet, remove)),
    link("Train a model", trainingAddress({ dataset: name }), "button primary"),
  ];
}

/**
 * @param {Warning[]} alike which have one code
 * @returns {Warning} one that stands for them all, with each remedy that they share
 */
function summaryOf(alike) {
  const [first] = alike;
  const remedies = (first.remedies ?? []).flatMap(({ label }) => {
    const each = alike.flatMap(({ remedies = [] }) =>
      remedies.filter((one) => one.label === label),
    );
    const options = each.map((one) => one.options).reduce(withRemedy, {});
    return each.length === alike.length
      ? { label: `${label}, in all ${each.length}`, options }
      : [];
  });
  const message = `${first.message}; there are ${alike.length - 1} more warnings like this`;
  return { code: first.code, message, remedies };
}

/**
 * @param {Shown} shown
 * @param {() => Values} readOptions
 * @returns {Content} the warnings with their remedies, and the choice of a workbook's sheet
 */
function doubts(shown, readOptions) {
  const { profile, tag } = shown;
  const source = sourceOf(profile.name, tag);
  const sheets = source?.sheets ?? [];
  const sheet = select(sheets, String(source?.options.sheet ?? ""));
  const present = sheet.value;
  sheet.dataset.key = "sheet";
  sheet.onchange = async () => {
    await readAgain(shown, { sheet: sheet.value }); // the other options were about another table
    sheet.value = present;
  };
  const warnings = profile.warnings.filter(({ code }) => !source || code !== "sheet_assumed");
  const groups = [...new Set(warnings.map(({ code }) => code))].map((code) =>
    warnings.filter((warning) => warning.code === code),
  );
  const repeated = groups.filter(({ length }) => length > ALIKE_WARNINGS_SHOWN).flat();
  const listed = groups.flatMap((alike) =>
    repeated.includes(alike[0]) ? summaryOf(alike) : alike,
  );
  const needingFile = [...listed, ...repeated].flatMap((warning) =>
    (warning.remedies ?? []).filter(
      (remedy) => !source && remedyNeedsFile(profile, warning, remedy),
    ),
  );
  /** @param {Remedy} remedy */
  const follow = (remedy) =>
    readAgain(shown, withRemedy(readOptions(), remedy.options), needingFile.includes(remedy));
  const labels = [...new Set(needingFile.map(({ label }) => label))].join("; ");
  return [
    sheets.length > 1 &&
      h(
        "div",
        { class: "fields" },
        field("Sheet", sheet, "The data set holds one sheet of the workbook."),
      ),
    warningList(listed, follow),
    repeated.length > 0 && folded("Settle them one by one", warningList(repeated, follow)),
    labels !== "" &&
      h(
        "p",
        { class: "muted" },
        `These ask for the file, and store it as a new data set: ${labels}.`,
      ),
  ];
}

/** @type {Page} */
export async function datasetPage({ name }) {
  const reply = await send("GET", path`/v1/datasets/${name}`);
  /** @type {Profile} */
  const profile = JSON.parse(await reply.response.text());
  const shown = { profile, tag: tagOf(reply), outlet: h("div", { class: "stack following" }) };
  const options = readingOptions(sourceOf(name, shown.tag)?.options ?? {}, (next) =>
    readAgain(shown, next),
  );
  const rows = preview(profile);
  return [
    pageHeading(
      name,
      `${count(profile.rows, "row")} · ${count(profile.columns.length, "column")}`,
      actions(shown),
    ),
    addition?.tag === shown.tag && h("p", { class: "notice good", role: "status" }, addition.words),
    doubts(shown, options.read),
    shown.outlet,
    h("h2", { class: "unseen" }, "Columns"),
    await columnCards(shown, options.read),
    rows,
    !isLog(profile) && options.element,
  ];
}
