// Why a model gave its answer, in the row's own values.

import { h } from "../lib/dom.js";
import { TIME_OF_DAY, count, number, percent, signed } from "../lib/format.js";
import { card } from "../lib/layout.js";
import { bars, largest } from "./bars.js";

/** @import { Class, Content, Feature, Model, Values } from "../lib/types.js" */

/**
 * @typedef {object} Explanation
 * @property {Class} [class]
 * @property {number} base
 * @property {number} output
 * @property {Record<string, number>} contributions
 * @property {Record<string, Record<string, number>>} [words] of each text column
 *
 * @typedef {{ explains: string, estimated?: boolean, explanations: Explanation[] }} Explanations
 *
 * @typedef {object} Wording
 * @property {string} noun what a column raises or lowers
 * @property {string} subject the same, in full
 * @property {(output: number) => string} [level] absent if the model's own scale means nothing
 * @property {(contribution: number) => string} change
 */

const SHOWN = 8;
const WORDS_SHOWN = 3;
const LETTERS_SHOWN = 40;

/** @type {(logOdds: number) => number} */
const chanceOf = (logOdds) => 1 / (1 + Math.exp(-logOdds));

/** @type {(share: number) => string} */
const hundredths = (share) => `${share < 0 ? "-" : "+"}${Math.abs(100 * share).toFixed(1)}`;

/**
 * @param {Model} model
 * @param {string} explains the quantity that the daemon shared out
 * @param {Explanation} explanation
 * @returns {Wording}
 */
function wordingOf({ target }, explains, { class: label, base, output, contributions }) {
  const strongest = Math.abs(largest(contributions, 1)[0][1]);
  const chance = { noun: "the chance", subject: `the chance that ${target} is ${label}` };
  const amount = { noun: String(target), subject: String(target) };
  if (target === null) {
    const subject = "the anomaly score";
    return { noun: "the score", subject, level: (score) => score.toFixed(3), change: signed };
  }
  switch (explains) {
    case "target":
      return { ...amount, level: (value) => number(value, strongest), change: signed };
    case "log_target":
      return {
        ...amount,
        level: (value) => number(Math.exp(value)),
        change: (part) => `${hundredths(Math.expm1(part))}%`,
      };
    case "sqrt_target":
      // The square root keeps its sign. One factor turns the parts into the target's own unit.
      return {
        ...amount,
        level: (value) => number(value * Math.abs(value)),
        change: (part) => signed(part * (Math.abs(output) + Math.abs(base))),
      };
    case "probability":
      return { ...chance, level: percent, change: (part) => `${hundredths(part)} points` };
    case "log_odds": {
      // One factor turns every part into points, so that they add up to the change in the chance.
      const slope =
        Math.abs(output - base) > 1e-6
          ? (chanceOf(output) - chanceOf(base)) / (output - base)
          : chanceOf(base) * chanceOf(-base);
      return {
        ...chance,
        level: (value) => percent(chanceOf(value)),
        change: (part) => `${hundredths(slope * part)} points`,
      };
    }
    default: {
      // A score, or one class's logit, gives no chance by itself. So each is told as its share.
      const total = Object.values(contributions).reduce((sum, part) => sum + Math.abs(part), 0);
      return { ...chance, change: (part) => `${percent(Math.abs(part) / total)} of the pull` };
    }
  }
}

/**
 * @param {Feature} feature
 * @param {unknown} value
 * @returns {string} such as "weight = 83 kg"
 */
function fact({ name, unit }, value) {
  if (value === null) return `A missing ${name}`;
  const letters = [...String(value)];
  const shown = letters.slice(0, LETTERS_SHOWN).join("") + (letters[LETTERS_SHOWN] ? "…" : "");
  return `${name} = ${shown}${unit && unit !== TIME_OF_DAY ? ` ${unit}` : ""}`;
}

/**
 * @param {Record<string, number>} words
 * @param {number} contribution of their column
 * @returns {Content} those that pull the same way
 */
function tellingWords(words, contribution) {
  const agreeing = largest(words, Infinity).filter(([, part]) => part * contribution > 0);
  const quoted = agreeing.slice(0, WORDS_SHOWN).map(([word]) => `“${word}”`);
  return quoted.length > 0 && `, mostly through ${quoted.join(", ")}`;
}

/**
 * @param {Model} model
 * @param {Values} row
 * @param {Explanations} reply
 * @returns {HTMLElement}
 */
export function reasonsCard(model, row, { explains, estimated, explanations: [explanation] }) {
  const { base, output, contributions, words = {} } = explanation;
  const { noun, subject, level, change } = wordingOf(model, explains, explanation);
  const moving = largest(contributions, Infinity).filter(([, part]) => part !== 0);
  if (moving.length === 0) return card("Why", `No value of this row moves ${subject}.`);

  /** @type {(cause: string, value: number, detail?: Content) => Parameters<typeof bars>[0][0]} */
  const reason = (cause, value, detail) => ({
    label: [h("strong", {}, cause), ` ${value > 0 ? "raises" : "lowers"} ${noun}`, detail],
    value,
    text: change(value),
  });
  const features = new Map(model.features.map((feature) => [feature.name, feature]));
  const items = moving
    .slice(0, SHOWN)
    .map(([name, part]) =>
      reason(
        fact(/** @type {Feature} */ (features.get(name)), row[name]),
        part,
        Object.hasOwn(words, name) && tellingWords(words[name], part),
      ),
    );
  const rest = moving.slice(SHOWN);
  const sum = rest.reduce((total, [, part]) => total + part, 0);
  if (rest.length > 0) items.push(reason(`The sum of ${count(rest.length, "other column")}`, sum));

  const list = bars(items);
  list.classList.add("reasons");
  const idle = Object.keys(contributions).length - moving.length;
  return card(
    "Why",
    [
      `How this row's values move ${subject}`,
      level ? `, from the usual ${level(base)} to ${level(output)}.` : ".",
      idle > 0 && ` ${count(idle, "column")} made no difference.`,
      estimated && " The parts are estimated by sampling.",
    ],
    h(
      "p",
      { class: "key muted" },
      h("span", {}, h("span", { class: "swatch lowers" }), `Lowers ${noun}`),
      h("span", {}, h("span", { class: "swatch raises" }), `Raises ${noun}`),
    ),
    list,
  );
}
