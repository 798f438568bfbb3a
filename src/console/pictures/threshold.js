// Where a classifier of two classes draws the line: what each threshold flags, misses and costs.

import { kept } from "../lib/address.js";
import { call } from "../lib/api.js";
import { button, h, nodes } from "../lib/dom.js";
import { field } from "../lib/fields.js";
import { count, number, percent } from "../lib/format.js";
import { card, figures } from "../lib/layout.js";
import { go, path, refOf } from "../lib/links.js";
import { actionRow, attempt } from "../lib/states.js";

/** @import { Content, Mistakes, Model, OperatingPoint, Plots } from "../lib/types.js" */
/** @typedef {{ false_negative: number, false_positive: number }} Costs */

/**
 * @param {Model} model
 * @returns {Mistakes} at the threshold that it has
 */
function presentMistakes({ classes, positive, metrics }) {
  const { confusion = [] } = metrics.validation ?? metrics.training;
  const flagged = Number(classes?.[1] === positive);
  return {
    false_negatives: confusion[flagged][1 - flagged],
    false_positives: confusion[1 - flagged][flagged],
  };
}

/**
 * @param {Mistakes} mistakes
 * @param {Costs} costs
 * @returns {number}
 */
function costOf({ false_negatives: misses, false_positives: alarms }, costs) {
  return misses * costs.false_negative + alarms * costs.false_positive;
}

/**
 * @param {number[]} values
 * @returns {number} the index of the least
 */
function leastOf(values) {
  return values.indexOf(Math.min(...values));
}

/**
 * @param {OperatingPoint} point
 * @param {Mistakes} present
 * @param {Costs} costs
 * @returns {HTMLElement}
 */
function outcomes(point, present, costs) {
  const { true_positives: found, false_positives: alarms, false_negatives: misses } = point;
  /** @type {(label: string, amount: number, now: number, note: string) => Parameters<typeof figures>[0][0]} */
  const tile = (label, amount, now, note) => ({
    label,
    value: count(amount),
    note: [
      h(
        "span",
        { class: "baseline" },
        count(amount) === count(now) ? "As it is now" : `Instead of ${count(now)}`,
      ),
      note,
    ],
  });
  const foundNow = found + misses - present.false_negatives;
  return figures([
    tile(
      "Flagged",
      found + alarms,
      foundNow + present.false_positives,
      `${percent(point.selection_rate)} of all rows`,
    ),
    tile("Found", found, foundNow, `${percent(point.recall)} of the true cases`),
    tile(
      "Missed",
      misses,
      present.false_negatives,
      `${percent(1 - point.recall)} of the true cases`,
    ),
    tile(
      "False alarms",
      alarms,
      present.false_positives,
      `${percent(alarms / (found + alarms) || 0)} of those flagged`,
    ),
    tile("Cost", costOf(point, costs), costOf(present, costs), "Of all the mistakes"),
  ]);
}

/**
 * @param {Model} model
 * @param {boolean} isLive
 * @param {() => number} threshold
 * @returns {{ save: HTMLButtonElement, element: Content }}
 */
function saving(model, isLive, threshold) {
  const outlet = h("div");
  const goesLive = h("input", { type: "checkbox", checked: isLive });
  const copy = async () => {
    /** @type {Model} */
    const made = await call("POST", path`/v1/models/${refOf(model)}/copy`, {
      query: { threshold: threshold(), promote: goesLive.checked ? "auto" : false },
    });
    go(path`#/models/${refOf(made)}`);
    scrollTo(0, 0);
  };
  const save = button(
    "Save as a new version",
    () => save.ariaDisabled === "false" && attempt(outlet, copy),
    { class: "primary" },
  );
  const choice = isLive
    ? h("label", {}, goesLive, " Let it go live in place of this one")
    : h("span", { class: "muted" }, "It will not go live.");
  return { save, element: [actionRow(save, choice), outlet] };
}

/**
 * @param {Model} model
 * @param {Plots} plots
 * @param {boolean} isLive
 * @returns {Content}
 */
export function thresholdCard(model, { thresholds, calibration, scored_on: scoredOn }, isLive) {
  if (!thresholds) return null;
  const points = [...thresholds].reverse();
  // Only a model with probabilities has a calibration curve.
  const [quantity, format, usual] = calibration ? ["chance", percent, 0.5] : ["score", number, 0];
  const own = model.threshold ?? usual;
  const start = leastOf(points.map(({ threshold }) => Math.abs(threshold - own)));
  const slider = kept(
    "slider",
    h("input", { type: "range", max: points.length - 1, value: start }),
  );
  const chosen = () => points[slider.valueAsNumber];

  const given = /** @type {Costs | null} */ (model.request.costs);
  const [miss, alarm] = /** @type {const} */ (["false_negative", "false_positive"]).map((name) =>
    kept(name, h("input", { type: "number", min: 0, step: "any", value: given?.[name] ?? 1 })),
  );
  const costs = () => ({
    false_negative: Math.max(miss.valueAsNumber || 0, 0),
    false_positive: Math.max(alarm.valueAsNumber || 0, 0),
  });
  const cheapest = button("Find the cheapest", () => {
    slider.valueAsNumber = leastOf(points.map((point) => costOf(point, costs())));
    slider.dispatchEvent(new Event("input"));
  });

  const rule = h("p");
  const result = h("div");
  const { save, element } = saving(model, isLive, () => chosen().threshold);
  const draw = () => {
    const { threshold } = chosen();
    slider.ariaValueText = format(threshold);
    rule.replaceChildren(
      ...nodes(
        `Flag a row when its ${quantity} of ${model.target} = ${model.positive} is at least `,
        h("strong", {}, format(threshold)),
        threshold === own ? ", as it does now." : `, instead of ${format(own)}.`,
      ),
    );
    result.replaceChildren(outcomes(chosen(), presentMistakes(model), costs()));
    save.ariaDisabled = String(threshold === own);
  };
  slider.oninput = miss.oninput = alarm.oninput = draw;
  draw();

  const rows = scoredOn === "validation" ? "the rows on which it was checked" : "its training rows";
  return card(
    "Who is flagged",
    `A lower threshold misses fewer cases, and raises more false alarms. The counts are of ${rows}${model.weight ? `, weighted by ${model.weight}` : ""}.`,
    field("Threshold", slider),
    rule,
    result,
    h(
      "div",
      { class: "filters" },
      field("Cost of a miss", miss),
      field("Cost of a false alarm", alarm),
      cheapest,
    ),
    element,
  );
}
