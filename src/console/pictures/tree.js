// A decision tree as a diagram: nested lists, which the style sheet joins with lines.

import { get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { field, select } from "../lib/fields.js";
import { count, day, number, percent, signed } from "../lib/format.js";
import { card, scroller } from "../lib/layout.js";
import { path, refOf } from "../lib/links.js";
import { fill } from "../lib/states.js";
import { colour } from "./chart.js";

/** @import { Content, Label, Model } from "../lib/types.js" */

/**
 * @typedef {object} TreeNode
 * @property {number} weight
 * @property {Label} prediction
 * @property {Record<string, number>} [probabilities]
 * @property {string} [feature]
 * @property {number} [threshold]
 * @property {string[][]} [categories]
 * @property {number[]} children
 * @property {boolean} [truncated]
 */

const FIRST_DEPTH = 3;
const GREATEST_DEPTH = 8;
const LEVELS_NAMED = 4;

/**
 * @param {Model} model
 * @returns {boolean} whether its trees' values are added up, and are not each a prediction
 */
function isBoosted({ algorithm }) {
  return algorithm === "gradient_boosting";
}

/**
 * @param {Model} model
 * @returns {boolean} whether some rows count for more than others, so that a weight is no count
 */
function isWeighted({ weight, params }) {
  return Boolean(weight || params.class_weight);
}

/**
 * @param {Model} model
 * @returns {string} what a tree's values are
 */
function meaningOfValues(model) {
  const { target, classes, details } = model;
  if (!isBoosted(model))
    return `says of ${target ?? "a row's path length, which is short for an anomaly"}`;
  if (classes && classes.length > 2) return "adds to the score of the class";
  if (classes) return `adds to the score of ${target} = ${classes[1]}`;
  const hasLogLink = details.loss === "poisson" || details.loss === "gamma";
  return `adds to ${hasLogLink ? "the logarithm of " : ""}${target}`;
}

/**
 * @param {Model} model
 * @param {TreeNode} parent
 * @param {number} branch
 * @returns {string} what sends a row down the branch
 */
function condition({ features }, { feature = "", threshold = 0, categories }, branch) {
  if (categories) {
    const levels = categories[branch].map((level) => level || "missing");
    const more = levels.length > LEVELS_NAMED ? ` or ${levels.length - LEVELS_NAMED} more` : "";
    return `${feature} is ${levels.slice(0, LEVELS_NAMED).join(", ")}${more}`;
  }
  const date = features.find(({ name, type }) => type === "date" && feature === `${name}.days`);
  if (date) {
    return `${date.name} ${branch === 0 ? "up to" : "after"} ${day(threshold)}`;
  }
  const text = features.find(({ name, type }) => type === "text" && feature.startsWith(`${name}:`));
  if (text && threshold < 1) {
    return `${text.name} ${branch === 0 ? "lacks" : "has"} “${feature.slice(text.name.length + 1)}”`;
  }
  return `${feature} ${branch === 0 ? "≤" : ">"} ${Number(threshold.toPrecision(7))}`;
}

/**
 * @param {Model} model
 * @param {TreeNode[]} nodes
 * @param {TreeNode} node
 * @param {string} label
 * @returns {HTMLElement}
 */
function branchOf(model, nodes, node, label) {
  const { prediction, probabilities, weight, children, truncated } = node;
  const answer = probabilities
    ? `${prediction} (${percent(probabilities[prediction])})`
    : (isBoosted(model) ? signed : number)(Number(prediction));
  const size = isWeighted(model)
    ? `${percent(weight / nodes[0].weight)} of the weight`
    : count(weight, "row");
  const box = h(
    "div",
    { class: truncated ? "node truncated" : "node" },
    h("strong", {}, label),
    h("span", {}, `→ ${answer}`, h("small", {}, ` · ${size}`)),
  );
  const classIndex = model.classes?.findIndex((name) => String(name) === prediction) ?? 0;
  box.style.setProperty("--tint", colour(Math.max(classIndex, 0)));
  const below = children.map((child, branch) =>
    branchOf(model, nodes, nodes[child], condition(model, node, branch)),
  );
  return h("li", {}, box, below.length > 0 && h("ul", {}, below));
}

/**
 * @param {Model} model
 * @returns {Content}
 */
export function treeCard(model) {
  const deepest = model.details.depth;
  if (deepest === undefined) return null;
  const trees = model.details.trees ?? Number(model.params.n_estimators ?? 1);
  // A round of boosting grows one tree or, with more than two classes, one for each class.
  const rounds = model.details.n_iter ?? trees;
  const treesPerRound = trees / rounds;
  /** @param {number} length */
  const upTo = (length) => Array.from({ length }, (_, index) => String(index + 1));
  const depths = upTo(Math.min(Math.max(deepest, 1), GREATEST_DEPTH));
  const depth = select(depths, String(Math.min(deepest, FIRST_DEPTH)));
  const round = select(upTo(rounds));
  const treeClass = select(treesPerRound > 1 ? (model.classes ?? []).map(String) : [""]);
  const diagram = h("div");
  const view = async () => {
    const query = {
      depth: depth.value,
      index: round.selectedIndex * treesPerRound + treeClass.selectedIndex,
    };
    /** @type {{ nodes: TreeNode[] }} */
    const { nodes } = await get(path`/v1/models/${refOf(model)}/tree`, query);
    return scroller(
      "Tree",
      h("ul", { class: "tree" }, branchOf(model, nodes, nodes[0], "All rows")),
    );
  };
  const draw = () => fill(diagram, view, { keep: true });
  depth.onchange = round.onchange = treeClass.onchange = draw;
  draw();
  return card(
    trees > 1 ? `One tree of ${count(trees)}` : "The tree",
    [
      `Follow the conditions from “All rows” to see what it ${meaningOfValues(model)}. A dotted line goes on.`,
      isWeighted(model) &&
        " Some rows count for more than others, so its percentages are by weight.",
    ],
    h(
      "div",
      { class: "filters" },
      field("Depth", depth),
      rounds > 1 && field(isBoosted(model) ? "Round" : "Tree", round),
      treesPerRound > 1 && field("Class", treeClass),
    ),
    diagram,
  );
}
