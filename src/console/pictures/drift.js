// Whether the rows that a model is asked about still look like those it learnt from.

import { kept } from "../lib/address.js";
import { get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { field, select } from "../lib/fields.js";
import { count, day, number } from "../lib/format.js";
import { badge, card, chips, folded, table } from "../lib/layout.js";
import { link, path, refOf } from "../lib/links.js";
import { emptyState, fill, panel } from "../lib/states.js";
import { watched } from "../lib/watch.js";
import { colour, titled } from "./chart.js";
import { foldedBars } from "./folded.js";
import { timeline } from "./timeline.js";

/** @import { Content, Model } from "../lib/types.js" */

/**
 * @typedef {{ psi: number | null, threshold: number, drifted: boolean }} Shift
 * @typedef {{ rows: number, features: (Shift & { name: string })[], prediction: Shift | null }} Judged
 * @typedef {Judged & { day: string }} Day
 * @typedef {Judged & { minimum_rows: number, days?: Day[] }} Drift
 */

const SHOWN = 6;
const LINES = 5;
const SECONDS_BETWEEN_READS = 15;
const QUESTION = "Do the rows that it is asked about still look like those that it learnt from?";

/**
 * @param {Shift | null} shift
 * @returns {number | null} above 1 if it has drifted. Limits differ by column and by day.
 */
function timesLimit(shift) {
  return typeof shift?.psi === "number" ? shift.psi / shift.threshold : null;
}

/**
 * Every column that has drifted is in view, and the others are a click away.
 * @param {Drift} drift
 * @param {string} whose rows they are, such as "the last"
 * @returns {Content}
 */
export function driftView({ rows, minimum_rows: needed, features, prediction }, whose) {
  if (rows < needed) {
    const held = rows > 0 ? `${whose} ${count(rows, "row")} cannot show it` : "there are none";
    return emptyState(`Drift is judged from ${needed} rows on, and ${held}.`);
  }
  const drifted = features.filter((feature) => feature.drifted).length;
  const items = features
    .map((feature) => ({
      label: feature.name,
      value: timesLimit(feature) ?? 0,
      text: `${timesLimit(feature)?.toFixed(2)}×${feature.drifted ? " drifted" : ""}`,
      tone: /** @type {"bad" | "faint"} */ (feature.drifted ? "bad" : "faint"),
    }))
    .sort((a, b) => b.value - a.value);
  return [
    h(
      "p",
      {},
      drifted > 0 && badge(`${count(drifted, "column")} drifted`, "bad"),
      prediction?.drifted && badge("the answers drifted", "bad"),
      drifted === 0 && !prediction?.drifted && badge("no drift", "good"),
      `Judged on ${count(features.length, "column")} of ${whose} ${count(rows, "row")}.`,
    ),
    h(
      "p",
      { class: "muted" },
      "Each bar is a column's change (its population stability index) as a multiple of its limit. ",
      "Above 1× it has drifted.",
    ),
    foldedBars(items, Math.max(SHOWN, drifted), "steadier column", 1),
  ];
}

/**
 * @param {Drift} drift
 * @returns {Content}
 */
function daysView({ days = [], features, minimum_rows: needed }) {
  if (days.length === 0) return null;
  const judged = days.filter(({ rows }) => rows >= needed);
  const columns = features
    .map(({ name }, at) => ({
      label: name,
      values: judged.map((one) => timesLimit(one.features[at]) ?? 0),
    }))
    .sort((a, b) => Math.max(...b.values) - Math.max(...a.values));
  const answers = judged.map(({ prediction }) => timesLimit(prediction));
  const lines = [
    ...columns.slice(0, LINES),
    ...(answers.some((value) => value !== null) ? [{ label: "The answers", values: answers }] : []),
  ].map((line, index) => ({ ...line, tint: colour(index) }));

  /** @param {Day} one */
  const finding = ({ rows, features, prediction }) => {
    if (rows < needed) return h("span", { class: "muted" }, "too few rows to tell");
    const names = features.filter(({ drifted }) => drifted).map(({ name }) => name);
    if (prediction?.drifted) names.push("the answers");
    return names.length > 0 ? chips(names) : "nothing";
  };
  const listed = table("Drift by day", [...days].reverse(), [
    { head: "Day", cell: (one) => h("span", { class: "unbroken" }, one.day) },
    { head: "Rows", cell: ({ rows }) => count(rows), numeric: true },
    { head: "What drifted", cell: finding },
  ]);
  const heading = h("h3", {}, "Day by day");
  if (judged.length < 2) return [heading, listed];
  return [
    heading,
    columns.length > LINES &&
      h(
        "p",
        { class: "muted" },
        `The ${LINES} of ${count(columns.length)} columns that moved most.`,
      ),
    timeline("Drift by day", {
      periods: judged.map((one) => one.day),
      lines,
      level: { label: "The limit", value: 1 },
      axis: { ...titled("Multiple of the limit"), min: 0 },
      format: (value) => `${number(value)}×`,
    }),
    folded(`All ${count(days.length, "day")}, with every column that drifted`, listed),
  ];
}

/**
 * @param {Model} model
 * @returns {HTMLElement} the drift of the latest rows
 */
export function driftCard(model) {
  const view = async () => driftView(await get(path`/v1/models/${refOf(model)}/drift`), "the last");
  const more = link("See it over time", path`#/models/${refOf(model)}/monitor`);
  return card("Drift", QUESTION, panel(view), h("p", {}, more));
}

/**
 * @param {Model} model
 * @returns {HTMLElement} the drift of a chosen period, and of each of its days
 */
export function driftOverTimeCard(model) {
  if (model.imported_from) {
    const reason = "This version was imported, so there are no training rows to compare with.";
    return card("Drift", QUESTION, emptyState(reason));
  }
  const period = kept(
    "days",
    select([
      ["", "The latest rows"],
      ["1", "Today (UTC)"],
      ["7", "The last 7 days"],
      ["30", "The last 30 days"],
      ["365", "The last year"],
    ]),
  );
  /** @returns {Promise<Drift>} */
  const read = () =>
    get(path`/v1/models/${refOf(model)}/drift`, {
      from: period.value && day(Date.now() / 86400000 - Number(period.value) + 1),
    });
  /** @param {Drift} drift */
  const view = (drift) => [
    driftView(drift, period.value ? "that period's" : "the last"),
    daysView(drift),
  ];
  const element = h("div", { class: "stack" });
  const draw = () =>
    fill(element, () => watched(read, view, { seconds: SECONDS_BETWEEN_READS }), { keep: true });
  period.onchange = draw;
  draw();
  const note = `${QUESTION} This is for version ${model.version}, and needs no log.`;
  return card("Drift", note, h("div", { class: "filters" }, field("Period", period)), element);
}
