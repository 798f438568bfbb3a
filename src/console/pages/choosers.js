// The parts of the training form. Each starts from a request, and reads back as part of one.

import { h } from "../lib/dom.js";
import { field, paramFields, select } from "../lib/fields.js";
import { title } from "../lib/format.js";
import { folded } from "../lib/layout.js";

/** @import { Algorithm, Catalogue, Profile, Request, Task, Values } from "../lib/types.js" */
/** @typedef {{ name: string, label: string, about: string, tasks: Task[], takesWeights?: boolean, scales?: boolean }} Goal */

/** @type {Goal[]} */
export const goals = [
  {
    name: "predict",
    label: "Predict a column",
    about: "A class or a number, from the other columns",
    tasks: ["classification", "regression"],
    takesWeights: true,
  },
  {
    name: "clusters",
    label: "Find groups",
    about: "Rows that are alike",
    tasks: ["clustering"],
    takesWeights: true,
    scales: true,
  },
  {
    name: "components",
    label: "Reduce the columns",
    about: "A few axes that keep most of the variation",
    tasks: ["projection"],
    scales: true,
  },
  {
    name: "anomalies",
    label: "Find anomalies",
    about: "Rows that are unlike the rest",
    tasks: ["anomaly_detection"],
  },
  {
    name: "rules",
    label: "Find rules",
    about: "Items that turn up together",
    tasks: ["association"],
  },
];

/** @type {Algorithm} */
const auto = {
  name: "auto",
  help: "Tries the algorithms that suit the target, and keeps the one, or the blend of several, that does best on unseen rows.",
  tasks: ["classification", "regression"],
  params: [],
};

// Someone who is new to a table seldom knows how many groups or axes it has.
/** @type {Record<string, Values>} */
const firstParams = { kmeans: { n_clusters: "auto" }, pca: { n_components: 0.9 } };

const DEFAULT_EFFORT = "normal";

// The keys of a request that the form has controls of its own for.
const OWN_KEYS = [
  "algorithm",
  "dataset",
  "data",
  "target",
  "weight",
  "features",
  "exclude",
  "params",
  "effort",
  "promote",
];
const SUPERVISED_KEYS = ["task", "positive", "validation", "search", "scoring"];

/**
 * @param {Goal} chosen
 * @param {(goal: Goal) => void} choose
 * @returns {HTMLElement}
 */
export function goalChooser(chosen, choose) {
  const choices = goals.map((goal) => {
    const radio = h("input", { type: "radio", name: "goal", checked: goal === chosen });
    radio.onchange = () => choose(goal);
    return h(
      "label",
      {},
      radio,
      h("span", {}, h("strong", {}, goal.label), h("small", {}, goal.about)),
    );
  });
  return h("fieldset", {}, h("legend", {}, "Goal"), h("div", { class: "goals" }, choices));
}

/**
 * @param {Profile} profile
 * @param {Request} request
 * @returns {{ element: HTMLElement, read: (taken: (string | undefined)[]) => Values }} `read` gives
 *   `features` or `exclude`, and hides the columns that are taken as the target and the weight
 */
export function columnChooser({ columns }, { features, exclude = [], target, weight }) {
  const [listed, excluded] = [features && new Set([...features, target, weight]), new Set(exclude)];
  const boxes = columns.map(({ name }) => {
    const checked = !excluded.has(name) && (!listed || listed.has(name));
    return h("input", { type: "checkbox", value: name, checked });
  });
  const labels = boxes.map((box) => h("label", {}, box, box.value));
  const strict = h("input", { type: "checkbox", checked: Boolean(listed) });
  const element = folded(
    "Columns to learn from",
    h("div", { class: "checks" }, labels),
    h("label", { class: "muted" }, strict, " Use even those that look like identifiers"),
  );
  element.open = boxes.some((box) => !box.checked);

  /** @param {(string | undefined)[]} taken */
  const read = (taken) => {
    boxes.forEach((box, index) => (labels[index].hidden = taken.includes(box.value)));
    const named = boxes.filter(
      (box) => box.checked === strict.checked && !taken.includes(box.value),
    );
    return { [strict.checked ? "features" : "exclude"]: named.map((box) => box.value) };
  };
  return { element, read };
}

/**
 * Unscaled, the column with the largest unit decides the groups or axes alone. So the form scales,
 * unless it is repeating a request that did not.
 * @param {Request} request
 * @returns {HTMLSelectElement}
 */
function scaleChooser({ scale, params }) {
  const chooser = select(
    [
      ["true", "Yes"],
      ["false", "No, they share one unit"],
      ["", "As the method prefers"],
    ],
    String(scale ?? (params ? "" : true)),
  );
  chooser.name = "scale";
  return chooser;
}

/**
 * The algorithms that suit a goal, the chosen one's parameters, and the rest of the request.
 * @param {Catalogue} catalogue
 * @param {Profile} profile
 * @param {Goal} goal
 * @param {Request} request
 * @returns {{ element: HTMLElement, read: () => Values, reset: (keys: string[]) => void }}
 */
export function algorithmChooser(catalogue, profile, { tasks, scales }, request) {
  const suited = [auto, ...catalogue.algorithms].filter((algorithm) =>
    algorithm.tasks.some((task) => tasks.includes(task)),
  );
  const chooser = select(
    suited.map(({ name }) => [name, title(name)]),
    request.algorithm,
  );
  chooser.name = "algorithm";
  const help = h("span");
  const efforts = catalogue.request.find(({ name }) => name === "effort")?.choices ?? [];
  const effort = select(
    efforts.map((name) => [name, title(name)]),
    request.effort ?? DEFAULT_EFFORT,
  );
  effort.name = "effort";
  const effortField = field("Effort", effort, "More effort tries more settings, and takes longer.");
  const settings = h("div");
  const own = chooser.value === request.algorithm ? request : {};
  const scale = scaleChooser(own);
  const scaleField = field(
    "Scale the columns",
    scale,
    "So that a column in large units does not outweigh the rest.",
  );
  const hidden = [
    ...OWN_KEYS,
    ...(suited.includes(auto) ? [] : SUPERVISED_KEYS),
    ...(scales ? ["scale"] : []),
  ];
  const rest = paramFields(
    catalogue.request.filter(({ name }) => !hidden.includes(name)),
    own,
  );
  const more = folded("More settings", rest.element);
  more.open = Object.keys(rest.read()).length > 0;

  function showSettings() {
    const algorithm = suited[chooser.selectedIndex];
    const given = algorithm.name === request.algorithm ? request.params : undefined;
    const columns = profile.columns.map((column) => column.name);
    const fields = paramFields(
      algorithm.params,
      given ?? firstParams[algorithm.name] ?? {},
      columns,
    );
    help.textContent = algorithm.help;
    effortField.hidden = algorithm !== auto;
    settings.replaceChildren(algorithm.params.length > 0 ? fields.element : "");
    settings.hidden = algorithm.params.length === 0;
    return fields;
  }
  let params = showSettings();
  chooser.onchange = () => {
    params = showSettings();
    rest.reset(["scale", "search"]); // what suited one algorithm may harm the next
  };
  const picker = h(
    "div",
    { class: "fields wide" },
    field("Algorithm", chooser, help),
    effortField,
    scales && scaleField,
  );
  return {
    element: h("div", { class: "stack" }, picker, settings, more),
    read: () => ({
      algorithm: chooser.value,
      effort: effortField.hidden || effort.value === DEFAULT_EFFORT ? undefined : effort.value,
      params: params.read(),
      scale: scales && scale.value ? scale.value === "true" : undefined,
      ...rest.read(),
    }),
    reset: rest.reset,
  };
}
