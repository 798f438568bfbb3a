// Numbers, times and the API's names, as people read them.

/** @import { Label, Values } from "./types.js" */

export const ABSENT = "–";
export const TIME_OF_DAY = "hours since midnight"; // the unit that the API gives such a column
const whole = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });

/**
 * @param {number | null | undefined} value
 * @param {number} [spread] a difference that must still show, as between two latitudes
 * @returns {string} to four digits, or as many as the spread needs
 */
export function number(value, spread = 0) {
  if (value === null || value === undefined) return ABSENT;
  const size = Math.abs(value);
  const needed = spread > 0 ? 2 + Math.ceil(Math.log10(size / spread)) : 0;
  const digits = Math.min(Math.max(4, needed), 15);
  if (size >= 1e15 || (size > 0 && size < 1e-4))
    return Number(value.toPrecision(digits)).toExponential();
  return (value + 0).toLocaleString("en", {
    maximumSignificantDigits: Math.max(digits, size.toFixed(0).length),
    useGrouping: size >= 10000, // years read better with no comma
  });
}

/**
 * @param {number} value
 * @returns {string}
 */
export function signed(value) {
  return (value > 0 ? "+" : "") + number(value);
}

/**
 * @param {number | null | undefined} share
 * @returns {string}
 */
export function percent(share) {
  return share === null || share === undefined ? ABSENT : `${(100 * share).toFixed(1)}%`;
}

/**
 * @param {number} amount
 * @param {string} [noun] in the singular
 * @returns {string} such as "1,200 rows"
 */
export function count(amount, noun) {
  // A weighted count may be a small fraction.
  const digits = amount < 10 ? number(amount) : whole.format(amount);
  return digits + (noun ? ` ${noun}${amount === 1 ? "" : "s"}` : "");
}

/**
 * @param {Label | null | undefined} value a number, or a date in ISO 8601
 * @returns {string}
 */
export function measure(value) {
  if (typeof value !== "string") return number(value);
  return value.replace(/T00:00:00Z$/, "").replace(/T(.*)Z$/, " $1");
}

/**
 * @param {Label | null | undefined} low
 * @param {Label | null | undefined} high
 * @returns {string} "low to high"
 */
export function span(low, high) {
  if (typeof low !== "number" || typeof high !== "number")
    return `${measure(low)} to ${measure(high)}`;
  return `${number(low, high - low)} to ${number(high, high - low)}`;
}

/**
 * @param {number} days since 1970, as a model counts them
 * @returns {string}
 */
export function day(days) {
  return new Date(days * 86400000).toISOString().slice(0, 10);
}

/**
 * @param {string} time in ISO 8601
 * @returns {string} in the reader's own zone
 */
export function moment(time) {
  return new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
}

/**
 * @param {string} message from the API, which starts one in lower case and leaves it open
 * @returns {string}
 */
export function sentence(message) {
  // A first word such as max_depth is a name, and keeps its spelling.
  const opened = message.replace(/^[a-z](?=[a-z]*[ ,])/, (letter) => letter.toUpperCase());
  return /[.?=]$/.test(opened) ? opened : `${opened}.`;
}

const titles = new Map([
  ["auto", "Automatic"],
  ["svm", "Support vector machine"],
  ["naive_bayes", "Naive Bayes"],
  ["kmeans", "k-means"],
  ["pca", "PCA"],
  ["kernel_pca", "Kernel PCA"],
  ["f1_macro", "Macro F1"],
  ["auc", "ROC AUC"],
  ["r2", "R²"],
  ["rmse", "RMSE"],
  ["mae", "MAE"],
  ["explained_variance_ratio", "Variance explained"],
]);

/**
 * @param {string} name of an algorithm or a metric
 * @returns {string}
 */
export function title(name) {
  return titles.get(name) ?? name[0].toUpperCase() + name.slice(1).replaceAll("_", " ");
}

/**
 * @param {string} name
 * @returns {string} a metric's title, for the middle of a sentence
 */
export function metricName(name) {
  return title(name).replace(/^[A-Z][a-z]/, (start) => start.toLowerCase());
}

/**
 * @param {string} name
 * @param {number | null | undefined} value
 * @returns {string}
 */
export function metric(name, value) {
  if (/accuracy|ratio/.test(name)) return percent(value);
  return typeof value === "number" && Math.abs(value) < 10 && !/rmse|mae|inertia/.test(name)
    ? value.toFixed(3).replace("-0.000", "0.000")
    : number(value);
}

/**
 * @param {unknown} value of a parameter
 * @returns {string} as it would be typed
 */
export function setting(value) {
  return typeof value === "string" ? value : JSON.stringify(value);
}

/**
 * @param {Values} params
 * @returns {string} such as "C=10, kernel=rbf"
 */
export function settings(params) {
  return Object.entries(params)
    .map(([name, value]) => `${name}=${typeof value === "number" ? number(value) : setting(value)}`)
    .join(", ");
}

/**
 * @param {string} stage of a job, such as "searching: svm (7 of 14)"
 * @returns {string} with the algorithm's name as the rest of the console gives it
 */
export function stageTitle(stage) {
  return title(stage.replace(/(?<=: )\w+/, title));
}
