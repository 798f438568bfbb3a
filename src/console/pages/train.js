// Train: a form built from /v1/algorithms. The address holds the request, so Back restores it.

import { rewrite } from "../lib/address.js";
import { ApiError, call, get, namesOf } from "../lib/api.js";
import { form, h } from "../lib/dom.js";
import { field, pointAt, select, typedValue } from "../lib/fields.js";
import { remedyButtons, withRemedy } from "../lib/files.js";
import { card, pageHeading } from "../lib/layout.js";
import { go, link, path, trainingAddress } from "../lib/links.js";
import { actionRow, attempt, emptyState, errorState } from "../lib/states.js";
import { algorithmChooser, columnChooser, goalChooser, goals } from "./choosers.js";
import { destinationChooser } from "./destination.js";

/** @import { Catalogue, Job, Page, Profile, Request } from "../lib/types.js" */
/** @import { Goal } from "./choosers.js" */
/** @typedef {{ catalogue: Catalogue, datasets: string[], models: string[], profile: Profile }} Stock */

/**
 * @param {Stock} stock
 * @param {Request} request
 * @returns {Goal} the one that the request implies, or else the one that suits the data
 */
function firstGoal({ catalogue, profile }, request) {
  const named = catalogue.algorithms.find(({ name }) => name === request.algorithm);
  const task = profile.columns[0]?.type === "basket" ? "association" : named?.tasks[0];
  return goals.find(({ tasks }) => task && tasks.includes(task)) ?? goals[0];
}

/**
 * @param {Stock} stock
 * @param {Request} request
 * @param {string} givenName
 * @returns {HTMLFormElement}
 */
function trainingForm(stock, request, givenName) {
  const { catalogue, datasets, profile } = stock;
  const dataset = select(datasets, profile.name);
  const targets = profile.columns.filter(({ type }) => type === "number" || type === "category");
  const target = select(
    [["", "Choose a column"], ...targets.map(({ name }) => name)],
    request.target,
  );
  Object.assign(target, { name: "target", required: true });
  const targetField = field("Column to predict", target);
  const numbers = profile.columns.filter(({ type }) => type === "number");
  const weight = select([["", "None"], ...numbers.map(({ name }) => name)], request.weight);
  weight.name = "weight";
  const weightField = field("Row weights", weight, "A row of weight 3 counts as three rows.");
  const destination = destinationChooser(profile, stock.models, givenName, request);
  const columns = columnChooser(profile, request);
  const outlet = h("div");
  let goal = firstGoal(stock, request);
  let method = algorithmChooser(catalogue, profile, goal, request);

  /**
   * Reads the form, and brings what depends on its choices up to date.
   * @returns {Request}
   */
  function read() {
    target.disabled = targetField.hidden = goal !== goals[0];
    const predicted = (!target.disabled && target.value) || undefined;
    weightField.hidden = !goal.takesWeights;
    const weightColumn = (goal.takesWeights && weight.value) || undefined;
    return {
      dataset: dataset.value,
      target: predicted,
      weight: weightColumn,
      ...columns.read([predicted, weightColumn]),
      ...method.read(),
      ...destination.read(goal, predicted),
    };
  }
  read();

  // What was settled for one target does not carry over to another.
  target.onchange = () => method.reset(["task", "positive", "scoring"]);

  /** @param {Goal} chosen */
  function changeGoal(chosen) {
    const old = method.element;
    goal = chosen;
    method = algorithmChooser(catalogue, profile, goal, request);
    old.replaceWith(method.element);
  }

  /** @param {Request} json */
  async function train(json) {
    const model = await destination.name();
    try {
      /** @type {Job} */
      const job = await call("POST", path`/v1/models/${model}/train`, { json });
      go(path`#/jobs/${job.id}`);
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      pointAt(element, error.field);
      // Options for reading a file cannot be sent with a stored data set.
      const keys = catalogue.request.map(({ name }) => name);
      error.remedies = error.remedies.filter(({ options }) =>
        Object.keys(options).every((name) => keys.includes(name)),
      );
      const remedies = remedyButtons(error, ({ options }) => {
        const next = withRemedy(json, options);
        rewrite(trainingAddress(next, destination.input.value));
        attempt(outlet, () => train(next));
      });
      outlet.replaceChildren(errorState(error, remedies));
      outlet.scrollIntoView({ block: "nearest" });
    }
  }

  const element = form(
    () => attempt(outlet, () => train(read())),
    card(
      "What to learn",
      null,
      goalChooser(goal, changeGoal),
      h("div", { class: "fields wide" }, field("Data set", dataset), targetField, weightField),
      columns.element,
    ),
    card("How to learn it", null, method.element),
    card("Where to keep it", null, destination.element),
    outlet,
    actionRow(h("button", { class: "primary large" }, "Train")),
  );
  element.onchange = (event) => {
    const address = trainingAddress(read(), destination.input.value);
    // The form for another data set has other columns.
    if (event.target === dataset) go(address);
    else rewrite(address);
  };
  element.oninput = () => outlet.replaceChildren(); // a refusal was of the form as it stood
  destination.input.oninput = () => rewrite(trainingAddress(read(), destination.input.value));
  return element;
}

/** @type {Page} */
export async function trainPage({ query }) {
  /** @type {[Catalogue, string[], string[]]} */
  const [catalogue, datasets, models] = await Promise.all([
    get("/v1/algorithms"),
    namesOf("datasets"),
    namesOf("models"),
  ]);
  const heading = pageHeading("Train", "Say what you want to know. The defaults suit most tables.");
  if (datasets.length === 0) {
    const action = link("Upload a table", "#/data", "button primary");
    return [heading, emptyState("There is no data to train on yet.", action)];
  }
  /** @type {Request} */
  const request = Object.fromEntries(
    catalogue.request.flatMap((key) => {
      const typed = query.get(key.name);
      return typed ? [[key.name, typedValue(key, typed)]] : [];
    }),
  );
  const { dataset = datasets[0] } = request;
  const exists = datasets.includes(dataset);
  /** @type {Profile} */
  const profile = await get(path`/v1/datasets/${exists ? dataset : datasets[0]}`);
  return [
    heading,
    !exists &&
      h("p", { class: "notice" }, `There is no data set named ${dataset}. Choose another.`),
    trainingForm({ catalogue, datasets, models, profile }, request, query.get("name") ?? ""),
  ];
}
