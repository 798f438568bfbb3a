// What a model's pages share: the model itself, its heading and its tabs.

import { get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { count, moment, title } from "../lib/format.js";
import { badge, pageHeading } from "../lib/layout.js";
import { link, path, refOf, trainingAddress } from "../lib/links.js";

/** @import { Content, Model, Summary, Versions } from "../lib/types.js" */

/** How many items the pictures need of each member that may be too large for the document. */
const ITEMS_DRAWN = {
  columns: Infinity,
  importances: Infinity,
  profiles: Infinity,
  explained_variance_ratio: Infinity,
  likelihoods: 100,
  centers: 24,
  components: 6,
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
 * @param {string} ref
 * @param {"Overview" | "Try it" | "Monitor" | "Versions"} tab
 * @returns {Promise<{ model: Model, isLive: boolean, frame: Content }>}
 */
export async function openModel(ref, tab) {
  /** @type {[Model, Versions]} */
  const [model, { aliases }] = await Promise.all([
    get(path`/v1/models/${ref}`),
    get(path`/v1/models/${ref.split("@")[0]}/versions`, { limit: 0 }),
  ]);
  await fillDetails(model);
  const isLive = aliases.live === model.version;
  const home = path`#/models/${refOf(model)}`;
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
  return {
    model,
    isLive,
    frame: [heading, h("nav", { class: "tabs", "aria-label": "Model" }, tabs)],
  };
}
