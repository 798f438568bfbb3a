// A long list of bars, of which the first are in view and the rest a click away.

import { count } from "../lib/format.js";
import { folded } from "../lib/layout.js";
import { bars } from "./bars.js";

/** @import { Content } from "../lib/types.js" */

/**
 * @param {Parameters<typeof bars>[0]} items
 * @param {number} shown how many are in view
 * @param {string} noun for one of the rest
 * @param {number} [least] the smallest value that may fill the width
 * @returns {Content}
 */
export function foldedBars(items, shown, noun, least = 0) {
  const rest = items.slice(shown);
  const full = items.reduce((most, { value }) => Math.max(most, value), least);
  return [
    bars(items.slice(0, shown), full),
    rest.length > 0 && folded(count(rest.length, noun), bars(rest, full)),
  ];
}
