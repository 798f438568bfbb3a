// The daemon's messages, in the words of the screen. A message is a fact and then advice, with
// semicolons between them, and its advice is written for a program that calls the API.

import { sentence } from "./format.js";

/** @import { Remedy } from "./types.js" */

const QUOTED = /"[^"]*"/g;
const PLACEHOLDER = /\uE000(\d+)\uE001/g;
const OF_HTTP = /\bcurl\b|\b(?:GET|PUT|POST|DELETE)\b| \/[a-z]|Authorization|Content-[A-Z]|\?\w+=/;
const OPTION = /\b(?!column=value)([a-z][a-z_]*)=/g;
const SETTING = /\b(?:add|set|send) (?=[a-z_]+=)/;

/** @type {[RegExp, string][]} */
const phrases = [
  [/ as the body\b/, " itself"],
  [/\bleave out (?=[a-z_]+=)/, "do not set "],
  [/(?<=has no )\//, ""],
  [/\bthe body\b/g, "the file"],
  [/, which the option sheet may name|, and types=COLUMN:category keeps them apart/, ""],
  [/the option sheet may name/, "the sheets to choose from are"],
  [/in the option missing/, "under “missing” in the reading options"],
  [/set the alias live(?: or train with promote=true)?/, "promote it"],
  [/^live was set by hand;.*/, "the live version was chosen by hand"],
  [/^the request had promote=false/, "it was stored without being made live"],
  [/^the request had promote=true/, "it was made live on request"],
];

/**
 * @param {string} text
 * @returns {string} with each option named as its field is, as in "set “skip rows” to 2"
 */
function withFields(text) {
  const isOrder = SETTING.test(text);
  return text
    .replace(SETTING, "set ")
    .replace(OPTION, (_, name) => `“${name.replaceAll("_", " ")}” ${isOrder ? "" : "set "}to `);
}

/**
 * Leaves out the advice that is about HTTP or that a button offers, and rewords the rest. What is
 * in quotes is the user's own text, and stays as it is.
 * @param {string} message an error, a warning or a reason
 * @param {Remedy[]} [buttons] the remedies that are drawn beside it
 * @returns {string} one or more sentences
 */
export function plain(message, buttons = []) {
  const offered = new Set(buttons.flatMap(({ options }) => Object.keys(options)));
  /** @param {string} advice */
  const isWanted = (advice) => {
    const options = [...advice.matchAll(OPTION)].map(([, name]) => name);
    const hasButton = options.length > 0 && options.every((name) => offered.has(name));
    return !hasButton && !OF_HTTP.test(advice);
  };

  /** @type {string[]} */
  const quoted = [];
  let text = message.replace(QUOTED, (words) => `\uE000${quoted.push(words) - 1}\uE001`);
  for (const [phrase, words] of phrases) text = text.replace(phrase, words);
  text = text.replace(/ \([^()]*\)/g, (aside) => (isWanted(aside) ? aside : ""));
  const [fact, ...advice] = text.split("; ");
  const wanted = advice.map((clause) => clause.split(", or ").filter(isWanted).join(", or "));
  return [fact, ...wanted.filter(Boolean)]
    .map((clause) => sentence(withFields(clause)))
    .join(" ")
    .replace(PLACEHOLDER, (_, index) => quoted[index]);
}
