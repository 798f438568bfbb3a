// The numbers inside a linear model or naive Bayes: coefficients or likelihoods.

import { h } from "../lib/dom.js";
import { field, select } from "../lib/fields.js";
import { day, number, percent, signed } from "../lib/format.js";
import { card, chips, paged, table } from "../lib/layout.js";
import { bars, largest } from "./bars.js";

/** @import { Content, Details, Model, Plots } from "../lib/types.js" */

const SHOWN = 14;

/**
 * @param {string} label
 * @param {string[]} choices
 * @param {(index: number) => HTMLElement} view
 * @returns {Content} the view of one choice, under a menu if there are several
 */
function chosenFrom(label, choices, view) {
  const menu = select(choices);
  const shown = h("div", {}, view(0));
  menu.onchange = () => shown.replaceChildren(view(menu.selectedIndex));
  return [choices.length > 1 && h("div", { class: "filters" }, field(label, menu)), shown];
}

/**
 * @param {Model} model
 * @param {NonNullable<Plots["effects"]>} effects
 * @returns {HTMLElement}
 */
function coefficientsCard({ target }, effects) {
  const [first] = effects;
  const direction =
    effects.length > 1
      ? "makes the class likelier"
      : first.class === null
        ? `raises ${target}`
        : `favours ${target} = ${first.class}`;
  const note = `Blue ${direction}. A bar is the effect of a typical change in the feature, which is its standard deviation. The largest ${Math.min(first.features.length, SHOWN)} are shown.`;
  const view = (/** @type {number} */ index) =>
    bars(
      effects[index].features.slice(0, SHOWN).map(({ feature, coefficient, effect }) => ({
        label: [
          feature.replace("=", " = "),
          " ",
          h("small", {}, `${signed(coefficient)} per unit`),
        ],
        value: effect,
        text: signed(effect),
      })),
    );
  const classes = effects.map((entry) => String(entry.class));
  return card("Coefficients", note, chosenFrom("Class", classes, view));
}

/**
 * @param {Record<string, number> | number} values one class's, for one feature
 * @param {boolean} isDate
 * @returns {Content}
 */
function likelihoodOf(values, isDate) {
  if (typeof values === "number") return percent(values);
  const { mean, std } = values;
  if (mean === undefined || std === undefined) {
    return chips(largest(values, SHOWN).map(([name, share]) => `${name} ${percent(share)}`));
  }
  return isDate ? `${day(mean)} ± ${number(std)} days` : `${number(mean, std)} ± ${number(std)}`;
}

/**
 * @param {Model} model
 * @param {NonNullable<Details["likelihoods"]>} likelihoods
 * @returns {HTMLElement}
 */
function likelihoodsCard({ features }, likelihoods) {
  const columns = Object.keys(likelihoods);
  /** @param {number} index */
  const view = (index) => {
    const classes = Object.entries(likelihoods[columns[index]]);
    const isDate = features.some(
      ({ name, type }) => type === "date" && columns[index] === `${name}.days`,
    );
    return paged(8, async ({ offset, limit }) => [
      table("Likelihoods", classes.slice(offset, offset + limit), [
        { head: "Class", cell: ([label]) => label },
        { head: "Typical values", cell: ([, values]) => likelihoodOf(values, isDate) },
      ]),
      classes.length,
    ]);
  };
  return card(
    "Likelihoods",
    "What a column looks like in each class.",
    chosenFrom("Column", columns, view),
  );
}

/**
 * @param {Model} model
 * @param {Plots} plots
 * @returns {Content}
 */
export function weightsCard(model, { effects }) {
  const { likelihoods } = model.details;
  if (effects?.length) return coefficientsCard(model, effects);
  return likelihoods && Object.keys(likelihoods).length > 0 && likelihoodsCard(model, likelihoods);
}
