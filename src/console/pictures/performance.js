// How right a model's served answers turned out to be.

import { kept } from "../lib/address.js";
import { get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { field, select } from "../lib/fields.js";
import { count, metric, number, percent, title } from "../lib/format.js";
import { card, figures, folded, table } from "../lib/layout.js";
import { path } from "../lib/links.js";
import { emptyState, fill, panel } from "../lib/states.js";
import { watched } from "../lib/watch.js";
import { colour, titled } from "./chart.js";
import { metricsOf } from "./scores.js";
import { timeline } from "./timeline.js";

/** @import { Content, Metrics, Model } from "../lib/types.js" */

/**
 * @typedef {"day" | "week" | "month"} Period
 *
 * @typedef {object} Scores
 * @property {number} version
 * @property {number} rows
 * @property {number} labelled
 * @property {Metrics | null} metrics
 * @property {Metrics | null} baseline
 * @property {{ rows: number, accuracy: number } | null} expected
 *
 * @typedef {Scores & Record<Period, string>} Group
 */

// Each read goes through the whole log.
const SECONDS_BETWEEN_READS = 60;
const MONTHS_SHOWN_BY_DAY = 3;
const ROWS_TO_TRUST = 200;

/**
 * @param {Model} model
 * @param {string} by
 * @returns {Promise<Group[]>}
 */
async function groupsOf({ name }, by) {
  /** @type {{ groups: Group[] }} */
  const { groups } = await get(path`/v1/models/${name}/performance`, { by });
  return groups;
}

/**
 * @param {Model} model
 * @param {Scores | undefined} scores of its version
 * @returns {Content}
 */
function verdict({ task, version, score, metrics: { validation } }, scores) {
  if (!scores) return h("p", {}, `The log has no row that version ${version} answered.`);
  const { rows, labelled, metrics, baseline, expected } = scores;
  const waiting = h(
    "p",
    { class: metrics ? "muted" : "verdict" },
    `${count(rows - labelled)} of its ${count(rows, "logged row")} cannot be judged without an outcome.`,
    expected &&
      ` By its own chances, it expects to be right for ${percent(expected.accuracy)} of those.`,
  );
  if (!metrics) return waiting;

  const [key, claim, format] =
    task === "classification"
      ? ["accuracy", "was right for", percent]
      : ["mae", "had an average miss of", number];
  const names = new Set([score?.metric ?? key, ...metricsOf[task]]);
  const tiles = [...names]
    .filter((name) => typeof metrics[name] === "number")
    .map((name) => ({
      label: title(name),
      value: metric(name, metrics[name]),
      note: [
        validation &&
          h("span", { class: "baseline" }, `When trained ${metric(name, validation[name])}`),
        `Baseline ${metric(name, baseline?.[name])}`,
      ],
    }));
  return [
    h(
      "p",
      { class: "verdict" },
      [`Version ${version} ${claim} `, h("strong", {}, format(metrics[key]))],
      ` ${task === "classification" ? "of" : "on"} the ${count(labelled, "row")} whose outcome is known.`,
      validation &&
        ` When it was trained, the check on unseen rows gave ${format(validation[key])}.`,
    ),
    labelled < ROWS_TO_TRUST &&
      h("p", { class: "caution" }, "So few rows give only a rough figure."),
    labelled < rows && waiting,
    figures(tiles),
  ];
}

/**
 * @param {Model} model
 * @param {Group[]} groups
 * @param {Period} period
 * @param {string} name of the metric
 * @returns {Content}
 */
function periodsView({ version, metrics: { validation } }, groups, period, name) {
  const listed = table("Scores over time", [...groups].reverse(), [
    { head: title(period), cell: (group) => h("span", { class: "unbroken" }, group[period]) },
    { head: "Version", cell: (group) => group.version, numeric: true },
    { head: "Rows", cell: ({ rows }) => count(rows), numeric: true, minor: true },
    { head: "Outcomes", cell: ({ labelled }) => count(labelled), numeric: true },
    { head: title(name), cell: ({ metrics }) => metric(name, metrics?.[name]), numeric: true },
  ]);
  const scored = groups.filter(({ metrics }) => typeof metrics?.[name] === "number");
  const periods = [...new Set(scored.map((group) => group[period]))];
  if (periods.length < 2) return listed;

  const lines = [...new Set(scored.map((group) => group.version))].map((served, index) => {
    const own = scored.filter((group) => group.version === served);
    const values = new Map(own.map((group) => [group[period], group.metrics?.[name]]));
    return {
      label: `Version ${served}`,
      values: periods.map((one) => values.get(one) ?? null),
      tint: colour(index),
    };
  });
  return [
    timeline(`${title(name)} by ${period}`, {
      periods,
      lines,
      level: { label: `Version ${version} when trained`, value: validation?.[name] },
      axis: titled(title(name)),
      format: (value) => metric(name, value),
    }),
    folded("As a table", listed),
  ];
}

/**
 * @param {Model} model
 * @returns {Promise<Content>}
 */
async function overTime(model) {
  const months = await groupsOf(model, "month");
  const headline = model.score?.metric ?? metricsOf[model.task][0];
  const names = [...new Set([headline, ...metricsOf[model.task]])];
  const measure = kept("measure", select(names.map((name) => [name, title(name)])));
  const period = kept(
    "by",
    select(
      ["day", "week", "month"].map((one) => [one, title(one)]),
      months.length > MONTHS_SHOWN_BY_DAY ? "month" : "day",
    ),
  );
  const element = h("div", { class: "stack" });
  const view = () => {
    const by = /** @type {Period} */ (period.value);
    return watched(
      () => groupsOf(model, `${by},version`),
      (groups) => periodsView(model, groups, by, measure.value),
      { seconds: SECONDS_BETWEEN_READS },
    );
  };
  const filters = h("div", { class: "filters" }, field("Measure", measure), field("By", period));
  filters.onchange = () => fill(element, view, { keep: true });
  fill(element, view);
  return [h("h3", {}, "Over time"), filters, element];
}

/**
 * @param {Model} model
 * @param {{ enabled: boolean, rows?: number }} log
 * @returns {HTMLElement}
 */
export function performanceCard(model, { enabled, rows }) {
  const view = async () => {
    if (rows === undefined) return emptyState("This is a replica. Its primary has the scores.");
    if (rows === 0) {
      return emptyState(
        enabled
          ? "No row has been logged yet. They come as programs call the model, or when you score a file of real cases in Try it."
          : "To see this, turn the log on below, let the model answer some rows, and then give their outcomes.",
      );
    }
    const own = async () =>
      (await groupsOf(model, "version")).find(({ version }) => version === model.version);
    return Promise.all([
      watched(own, (scores) => verdict(model, scores), { seconds: SECONDS_BETWEEN_READS }),
      overTime(model),
    ]);
  };
  const note = "The answers that it really gave, against what then happened.";
  return card("Real accuracy", note, panel(view));
}
