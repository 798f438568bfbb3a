// The models that a blend adds up.

import { h } from "../lib/dom.js";
import { count, number, settings, title } from "../lib/format.js";
import { card, folded, table } from "../lib/layout.js";
import { bars } from "./bars.js";

/** @import { BlendMember, Content, Model } from "../lib/types.js" */

/**
 * @param {BlendMember[]} members
 * @returns {string} such as "0.6 × Gradient boosting + 0.4 × Random forest"
 */
export function blendFormula(members) {
  return members
    .map(({ algorithm, weight = 1 / members.length }) => `${number(weight)} × ${title(algorithm)}`)
    .join(" + ");
}

/**
 * @param {Model} model
 * @returns {Content}
 */
export function blendCard({ task, details }) {
  if (!details.members) return null;
  const members = details.members
    .map(({ algorithm, weight = 0, params = {}, rounds }) => ({
      label: title(algorithm),
      rounds,
      value: weight,
      text: number(weight),
      params: Object.fromEntries(Object.entries(params).filter(([, value]) => value !== null)),
    }))
    .sort((a, b) => b.value - a.value);
  const list = table("Members' settings", members, [
    {
      head: "Member",
      cell: ({ label, rounds, params }) =>
        h(
          "span",
          { class: "prose" },
          label,
          rounds && `, ${count(rounds, "round")}`,
          h("small", {}, settings(params)),
        ),
    },
    { head: "Weight", cell: ({ text }) => text, numeric: true },
  ]);
  const summed = task === "classification" ? "log probabilities" : "predictions";
  return card(
    "Members",
    `The blend adds up these models' ${summed}, each multiplied by its weight.`,
    bars(members),
    folded("Their settings", list),
  );
}
