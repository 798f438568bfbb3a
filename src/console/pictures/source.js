// A model keeps none of its rows, so a picture of rows takes them from a stored data set.

import { kept } from "../lib/address.js";
import { get, ifRefused, namesOf } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { field, select } from "../lib/fields.js";
import { link, path } from "../lib/links.js";
import { fill, panel } from "../lib/states.js";

/** @import { Column, Content, Model, Profile } from "../lib/types.js" */

/**
 * @typedef {object} Picture
 * @property {string} key under which the address keeps the choices
 * @property {{ label: string, suits: (column: Column) => boolean }} [column] if one must be chosen
 * @property {(dataset: Profile, column: string) => Promise<Content>} view
 * @property {() => Content} [idle] what shows until the choices are made
 */

/** Above this, a picture of every row waits until it is asked for. */
const ROWS_UNASKED = 100000;

/**
 * @param {Model} model
 * @param {Picture} picture
 * @returns {HTMLElement} menus of the data sets and their columns, above the picture
 */
export function fromDataset(model, { key, column, view, idle = () => null }) {
  return panel(async () => {
    // A replica has models and no data sets.
    const names = (await namesOf("datasets").catch(ifRefused)) ?? [];
    if (names.length === 0) {
      const upload = link("Upload a table", "#/data");
      return [
        h("p", { class: "muted" }, upload, " with this model's columns, to choose its rows here."),
        idle(),
      ];
    }
    const first = column || (model.rows ?? 0) <= ROWS_UNASKED ? model.dataset : null;
    const datasets = kept(`${key}_data`, select([["", "(none)"], ...names], first));
    const filters = h("div", { class: "filters" }, field("Data set", datasets));
    const shown = h("div", { class: "stack" });

    const open = async () => {
      const name = datasets.value;
      filters.children[1]?.remove();
      if (!name) return idle();
      /** @type {Profile} */
      const profile = await get(path`/v1/datasets/${name}`);
      if (!column) return view(profile, "");
      if (name !== datasets.value) return null;
      const offered = profile.columns.filter(column.suits).map((suited) => suited.name);
      const columns = kept(key, select([["", "(none)"], ...offered]));
      const draw = async () => (columns.value ? view(profile, columns.value) : idle());
      columns.onchange = () => fill(shown, draw, { keep: true });
      filters.children[1]?.remove();
      filters.append(field(column.label, columns));
      return draw();
    };
    datasets.onchange = () => fill(shown, open, { keep: true });
    fill(shown, open);
    return [filters, shown];
  });
}
