// Monitor: the prediction log and its outcomes, and real accuracy, drift and history over time.

import { kept, remember } from "../lib/address.js";
import { call, get, send } from "../lib/api.js";
import { ask, confirmDeletion } from "../lib/dialog.js";
import { button, form, h, nodes } from "../lib/dom.js";
import { field } from "../lib/fields.js";
import { dropZone, sendTable } from "../lib/files.js";
import { count } from "../lib/format.js";
import { badge, card, row } from "../lib/layout.js";
import { link, path } from "../lib/links.js";
import { lastingOutlet } from "../lib/outlets.js";
import { actionRow, attempt, emptyState, warningList } from "../lib/states.js";
import { refresh } from "../lib/visit.js";
import { watch } from "../lib/watch.js";
import { driftOverTimeCard } from "../pictures/drift.js";
import { historyCard } from "../pictures/history.js";
import { performanceCard } from "../pictures/performance.js";
import { openModel } from "./frame.js";

/** @import { Content, Model, Page, Warning } from "../lib/types.js" */

/**
 * @typedef {object} Log
 * @property {string} name
 * @property {boolean} enabled
 * @property {string[]} key
 * @property {number | null} keep_days
 * @property {string} dataset
 * @property {number} [rows] a replica does not know
 * @property {number} [waiting_outcomes]
 */

/**
 * @param {Log} log
 * @returns {Content}
 */
function logState({ enabled, rows, dataset, waiting_outcomes: waiting }) {
  return [
    enabled ? badge("on", "good") : badge("off"),
    rows ? ["It holds ", link(count(rows, "row"), path`#/data/${dataset}`), "."] : null,
    rows === 0 && "It holds no rows.",
    waiting ? ` ${count(waiting, "outcome")} matched no row.` : null,
  ];
}

/**
 * @param {Log} log
 * @param {HTMLElement} state
 * @returns {HTMLElement}
 */
function logCard(log, state) {
  const route = path`/v1/models/${log.name}/log`;
  const outlet = h("div");
  const key = h("input", { value: log.key.join(", "), autocomplete: "off" });
  key.disabled = Boolean(log.rows);
  if (!key.disabled) kept("key", key);
  const days = kept(
    "keep",
    h("input", {
      type: "number",
      min: 0,
      step: "any",
      value: log.keep_days ?? "",
      placeholder: "for ever",
    }),
  );

  /** @param {() => Promise<unknown>} change gives false if it was called off */
  const apply = (change) =>
    attempt(outlet, async () => {
      if ((await change()) === false) return;
      remember({ key: null, keep: null });
      refresh();
    });
  const save = async () => {
    const keepDays = days.value ? Number(days.value) : undefined;
    if (log.rows && keepDays && keepDays < (log.keep_days ?? Infinity)) {
      const loss = h("p", {}, `Rows older than ${count(keepDays, "day")} will be erased for good.`);
      if (!(await ask("Erase older rows?", { label: "Erase", destroys: true }, loss))) return false;
    }
    const typed = key.value.split(",").map((column) => column.trim());
    const columns = key.disabled ? log.key : typed.filter(Boolean);
    return send("PUT", route, { json: { key: columns, keep_days: keepDays } });
  };
  const erase = async () =>
    (await confirmDeletion("the log", "Its rows and outcomes are erased, and it is turned off.")) &&
    send("DELETE", route, { query: { erase: true } });

  const keyHelp = key.disabled
    ? "These cannot change until the log is deleted."
    : "Such as a customer number; put commas between several. Outcomes are matched by these.";
  const setting = form(
    () => apply(save),
    h(
      "div",
      { class: "fields" },
      field("Columns that identify a row", key, keyHelp),
      field("Days to keep a row", days),
    ),
    actionRow(
      h("button", { class: !log.enabled && "primary" }, log.enabled ? "Save" : "Turn the log on"),
      log.enabled && button("Turn the log off", () => apply(() => send("DELETE", route))),
      log.rows ? button("Delete the log", () => apply(erase), { class: "danger" }) : null,
    ),
  );
  const note = "It keeps each row that any version answers, with the answer. Rows may be personal.";
  return card("Prediction log", note, state, setting, outlet);
}

/**
 * @param {Model} model
 * @param {Log} log
 * @returns {HTMLElement}
 */
function outcomesCard({ name, target }, { key, rows }) {
  const note = `Once you know what “${target}” really was for logged rows, give it here.`;
  if (!rows) return card("Outcomes", note, emptyState("The log has no rows to give outcomes to."));

  const outlet = lastingOutlet(`outcomes ${name}`);
  /** @param {File} file */
  const take = (file) =>
    sendTable(outlet, file, {}, async (transfer) => {
      /** @type {{ matched: number, unmatched: number, warnings: Warning[] }} */
      const reply = await call("POST", path`/v1/models/${name}/outcomes`, transfer);
      const { matched, unmatched, warnings } = reply;
      if (outlet.isConnected) refresh();
      return [
        h(
          "p",
          { class: matched > 0 ? "notice good" : "notice bad", role: "status" },
          `${count(matched, "outcome")} of ${file.name} matched the log.`,
          unmatched > 0 && ` ${count(unmatched)} did not: check how the rows are identified.`,
        ),
        warningList(warnings.filter(({ code }) => code !== "outcomes_unmatched")),
      ];
    });
  const columns = [...(key.length > 0 ? key : ["request_id", "position"]), String(target)];
  const needs = `It needs the columns ${new Intl.ListFormat("en").format(columns)}.`;
  return card("Outcomes", note, dropZone("Drop a file of outcomes here", needs, take), outlet);
}

/** @type {Page} */
export async function monitorPage({ name: ref }) {
  const { model, frame } = await openModel(ref, "Monitor");
  if (model.task === "association") {
    const reason = "Recommendations are not logged, so there is no accuracy or drift to show.";
    return [frame, emptyState(reason), historyCard(model.name)];
  }

  /** @returns {Promise<Log>} */
  const read = () => get(path`/v1/models/${model.name}/log`);
  const log = await read();
  const state = h("p", {}, logState(log));
  // More rows change only their count, which must not disturb the form.
  /** @type {(log: Log) => string} */
  const shape = ({ enabled, key, keep_days, rows }) =>
    JSON.stringify([enabled, key, keep_days, !rows]);
  /** @param {Log} next */
  const follow = (next) =>
    shape(next) === shape(log) ? state.replaceChildren(...nodes(logState(next))) : refresh();

  const hasOutcomes = model.target !== null;
  return [
    frame,
    watch(log, read, follow),
    hasOutcomes && performanceCard(model, log),
    row(logCard(log, state), hasOutcomes && outcomesCard(model, log)),
    driftOverTimeCard(model),
    historyCard(model.name),
  ];
}
