// What has happened to a model, newest first.

import { get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { moment, sentence, title } from "../lib/format.js";
import { card, paged, table } from "../lib/layout.js";
import { path } from "../lib/links.js";
import { plain } from "../lib/messages.js";

/**
 * @typedef {object} HistoryEvent
 * @property {string} time
 * @property {string} event
 * @property {number | null} version
 * @property {string | null} caller
 * @property {string | null} reason
 * @property {string | null} job
 * @property {string} [alias]
 * @property {number | null} [previous_version]
 */

const EVENTS_ON_A_PAGE = 10;

/**
 * @param {HistoryEvent} happened
 * @returns {string}
 */
function describe({ event, version, alias, previous_version: previous }) {
  const replacing = previous ? `, in place of version ${previous}` : "";
  /** @type {Record<string, string>} */
  const sentences = {
    trained: `Version ${version} was trained`,
    imported: `Version ${version} was imported`,
    copied: `Version ${version} was saved as a copy`,
    added: `Version ${version} was added`,
    failed: "A training failed",
    cancelled: "A training was cancelled",
    promoted: `Version ${version} went live${replacing}`,
    refused: `Version ${version} did not go live`,
    rolled_back: `Rolled back to version ${version}${replacing}`,
    pinned: `Version ${version} was fixed as the live one`,
    unpinned: "New versions may go live again",
    alias_set: `The alias ${alias} was given to version ${version}${replacing}`,
    alias_deleted: `The alias ${alias} was removed`,
    tagged: `The tags of version ${version} changed`,
    log_enabled: "The log was turned on, or its setting changed",
    log_disabled: "The log was turned off",
    deleted: `Version ${version} was deleted`,
    model_deleted: "The model was deleted",
  };
  return sentences[event] ?? title(event);
}

/**
 * @param {HistoryEvent} happened
 * @param {string} reason the daemon's, or else a caller's own words, which stay as they are
 * @returns {string}
 */
function reasonOf({ job, event }, reason) {
  return job || event === "refused" ? plain(reason) : sentence(reason);
}

/**
 * @param {string} name of the model
 * @returns {HTMLElement}
 */
export function historyCard(name) {
  /** @param {HistoryEvent} happened */
  const account = (happened) =>
    h(
      "div",
      { class: "prose" },
      describe(happened),
      happened.caller && ` (by ${happened.caller})`,
      happened.reason && h("small", {}, reasonOf(happened, happened.reason)),
    );
  const list = paged(
    EVENTS_ON_A_PAGE,
    async (part) => {
      /** @type {{ events: HistoryEvent[], total: number }} */
      const { events, total } = await get(path`/v1/models/${name}/history`, part);
      const listed = table("History", events, [
        { head: "When", cell: ({ time }) => moment(time) },
        { head: "What happened", cell: account },
      ]);
      return [listed, total];
    },
    { key: "history" },
  );
  return card("History", "Every change to this model, newest first.", list);
}
