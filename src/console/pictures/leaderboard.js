// The candidates that a search or auto tried.

import { h } from "../lib/dom.js";
import { metric, settings, title } from "../lib/format.js";
import { badge, card, paged, table } from "../lib/layout.js";
import { plain } from "../lib/messages.js";
import { blendFormula } from "./blend.js";

/** @import { BlendMember, Content, Entrant, Model } from "../lib/types.js" */

/**
 * @param {Entrant} entrant
 * @param {boolean} won
 * @returns {Content}
 */
function describe({ algorithm, params, dropped, error }, won) {
  const members = /** @type {BlendMember[] | undefined} */ (params.members);
  return h(
    "span",
    { class: "prose" },
    h("span", { class: "spaced" }, title(algorithm)),
    won && badge("kept", "good"),
    dropped && badge("dropped early"),
    error && badge("failed", "bad"),
    h("small", {}, members ? blendFormula(members) : settings(params)),
    error && h("small", {}, plain(error)),
  );
}

/**
 * @param {Model} model
 * @returns {Content}
 */
export function leaderboardCard({ leaderboard, scoring = "score" }) {
  if (!leaderboard) return null;
  const list = paged(10, async ({ offset, limit }) => [
    table("Leaderboard", leaderboard.slice(offset, offset + limit), [
      { head: "Rank", cell: (_, index) => offset + index + 1 },
      { head: "Candidate", cell: (entrant, index) => describe(entrant, offset + index === 0) },
      { head: title(scoring), cell: ({ score }) => metric(scoring, score), numeric: true },
    ]),
    leaderboard.length,
  ]);
  const note = [
    "The best of many is partly lucky, so the model's own score is corrected for that.",
    leaderboard.some(({ dropped }) => dropped) &&
      " One that was dropped early was far behind on the first fold, and has that fold's score.",
  ];
  return card("Leaderboard", note, list);
}
