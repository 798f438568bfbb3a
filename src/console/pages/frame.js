// What a model's pages share: the model itself, its heading and its tabs.

import { address } from "../lib/address.js";
import { get, ifRefused } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { count, moment, title } from "../lib/format.js";
import { badge, pageHeading } from "../lib/layout.js";
import { link, path, refOf, trainingAddress } from "../lib/links.js";
import { plain } from "../lib/messages.js";
import { actionRow } from "../lib/states.js";
import { refresh } from "../lib/visit.js";
import { watch } from "../lib/watch.js";

/** @import { Content, Model, Summary, Versions } from "../lib/types.js" */

/**
 * @typedef {object} Change an event of a model's history
 * @property {string} time
 * @property {string} event
 * @property {number | null} version
 * @property {string | null} reason
 * @property {string} [job]
 * @property {string} [alias]
 * @property {number | null} [previous_version]
 */

const EVENTS_READ = 1000;

/** How many items the pictures need of each member that may be too large for the document. */
const ITEMS_DRAWN = {
  columns: Infinity,
  importances: Infinity,
  profiles: Infinity,
  explained_variance_ratio: Infinity,
  likelihoods: 100,
  centers: 24,
};

/**
 * The table columns that the lists of models and of versions share.
 * @type {Record<string, import("../lib/layout.js").TableColumn<Summary>>}
 */
export const summaryColumns = {
  algorithm: { head: "Algorithm", cell: (m) => title(m.damaged ? "damaged" : m.algorithm) },
  rows: { head: "Rows", cell: (m) => (m.rows ? count(m.rows) : "–"), numeric: true },
  trained: { head: "Trained", cell: (m) => (m.damaged ? "–" : moment(m.created)) },
};

/** @param {Model} model */
async function fillDetails(model) {
  const details = /** @type {Record<string, object>} */ (model.details);
  for (const [member, wanted] of Object.entries(ITEMS_DRAWN)) {
    if (!model.paged_details?.[member]) continue;
    for (let offset = 0; offset !== null && offset < wanted;) {
      /** @type {{ items: object, next_offset: number }} */
      const { items, next_offset } = await get(path`/v1/models/${refOf(model)}/details`, {
        path: `/${member}`,
        offset,
        limit: Math.min(wanted - offset, 100000),
      });
      const held = details[member];
      details[member] = Array.isArray(held) ? held.concat(items) : { ...held, ...items };
      offset = next_offset;
    }
  }
}

/**
 * @param {Model} model which is not live
 * @returns {Promise<string>} why, or nothing if the history does not say
 */
async function whyNotLive({ name, version }) {
  /** @type {{ events: Change[] } | null} */
  const history = await get(path`/v1/models/${name}/history`, { limit: EVENTS_READ }).catch(
    ifRefused,
  );
  for (const change of history?.events ?? []) {
    const { event, reason, time } = change;
    if (change.alias === "live" && change.previous_version === version) {
      return event === "rolled_back"
        ? `The model was rolled back to version ${change.version} on ${moment(time)}.` +
            (reason ? ` The reason given was “${reason}”.` : "")
        : `Version ${change.version} took its place on ${moment(time)}.`;
    }
    if (change.version !== version) continue;
    if (event === "refused") return plain(reason?.replace(/^live stays at .*?, as /, "") ?? "");
    if (["trained", "imported", "copied"].includes(event))
      return "It was stored without being made live.";
  }
  return "";
}

/**
 * @param {Model} model which is not live
 * @param {number | undefined} live
 * @param {string} page what follows the model in this tab's address
 * @returns {Promise<HTMLElement>}
 */
async function notLiveNotice(model, live, page) {
  const standing = live
    ? `Version ${model.version} is not live: calls to ${model.name} are answered by version ${live}.`
    : `Version ${model.version} is not live, and ${model.name} has no live version.`;
  return h(
    "div",
    { class: "notice", role: "status" },
    h("p", {}, h("strong", {}, standing), " ", await whyNotLive(model)),
    live && actionRow(link("Open the live version", path`#/models/${model.name}` + page, "button")),
  );
}

/**
 * The page is drawn again when an alias moves. An address with a bare name or an alias then shows
 * another version, and one with a number says whether its version is still live.
 * @param {string} ref
 * @param {"Overview" | "Try it" | "Monitor" | "Versions"} tab
 * @returns {Promise<{ model: Model, isLive: boolean, frame: Content }>}
 */
export async function openModel(ref, tab) {
  /** @returns {Promise<Partial<Versions> & Pick<Versions, "aliases">>} */
  async function readAliases() {
    /** @type {Versions} */
    const reply = await get(path`/v1/models/${ref.split("@")[0]}/versions`, { limit: 0 });
    return tab === "Versions" ? reply : { aliases: reply.aliases };
  }
  // The aliases are read first, so that a move between the two calls is noticed later.
  const state = await readAliases();
  const { aliases } = state;
  /** @type {Model} */
  const model = await get(path`/v1/models/${ref}`);
  await fillDetails(model);
  const isLive = aliases.live === model.version;
  const home = path`#/models/${ref}`;
  const tabs = Object.entries({
    Overview: home,
    "Try it": `${home}/try`,
    Monitor: `${home}/monitor`,
    Versions: `${home}/versions`,
  }).map(([label, href]) => h("a", { href, "aria-current": label === tab && "page" }, label));

  const source = model.dataset ? ` of ${model.dataset}` : "";
  const facts = [
    title(model.algorithm),
    model.rows === null
      ? `imported from ${model.imported_from}`
      : count(model.rows, model.task === "association" ? "basket" : "row") + source,
    ...(model.weight ? [`weighted by ${model.weight}`] : []),
    moment(model.created),
  ];
  const heading = pageHeading(
    model.name,
    [
      badge(`version ${model.version}`),
      isLive ? badge("live", "good") : badge("not live"),
      facts.join(" · "),
    ],
    model.dataset && link("Train again", trainingAddress(model.request, model.name), "button"),
  );
  const page = address().path.replace(/^\/models\/[^/]+/, "");
  return {
    model,
    isLive,
    frame: [
      heading,
      watch(state, readAliases, refresh),
      !isLive && (await notLiveNotice(model, aliases.live, page)),
      h("nav", { class: "tabs", "aria-label": "Model" }, tabs),
    ],
  };
}
