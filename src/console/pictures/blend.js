// The models that a blend adds up.

import { h } from "../lib/dom.js";
import { count, metric, metricName, number, settings, title } from "../lib/format.js";
import { card, folded, table } from "../lib/layout.js";
import { bars } from "./bars.js";

/** @import { BlendMember, Catalogue, Content, Model } from "../lib/types.js" */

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
 * @returns {Content} what blending gained, if it was chosen in a contest
 */
function gainOf({ leaderboard = [], scoring = "" }) {
  const [blend, ...others] = leaderboard;
  const single = others.find(({ algorithm }) => algorithm !== "blend");
  if (!single) return null;
  const [together, alone] = [blend, single].map(({ score }) => metric(scoring, score));
  return ` Its ${metricName(scoring)} was ${together}, and that of the best single model ${alone}.`;
}

/**
 * @param {Model} model
 * @param {Catalogue} catalogue
 * @returns {Content}
 */
export function blendCard(model, { algorithms }) {
  const { details } = model;
  if (!details.members) return null;
  const members = details.members
    .map(({ algorithm, weight = 0, params = {}, rounds }) => ({
      label: title(algorithm),
      help: algorithms.find(({ name }) => name === algorithm)?.help,
      rounds,
      value: weight,
      text: number(weight),
      params: Object.fromEntries(Object.entries(params).filter(([, value]) => value !== null)),
    }))
    .sort((a, b) => b.value - a.value);
  const list = table("Members' settings", members, [
    {
      head: "Member",
      cell: ({ label, help, rounds, params }) =>
        h(
          "span",
          { class: "prose" },
          label,
          rounds && `, ${count(rounds, "round")}`,
          h("small", {}, help),
          h("small", {}, settings(params)),
        ),
    },
    { head: "Weight", cell: ({ text }) => text, numeric: true },
  ]);
  return card(
    "Members",
    [
      "A blend combines the answers of several models, whose mistakes partly cancel. A bar is a member's say in the answer.",
      gainOf(model),
    ],
    bars(members),
    folded("What they are, and their settings", list),
  );
}
