// The part of the training form that names the model, and says what will become of its live version.

import { get, namesOf } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { field, nameInput, select, suggestions } from "../lib/fields.js";
import { path } from "../lib/links.js";
import { fill } from "../lib/states.js";
import { asName, freeName } from "../lib/uploads.js";

/** @import { Profile, Request, Summary, Values, Versions } from "../lib/types.js" */
/** @import { Goal } from "./choosers.js" */
/** @typedef {{ live?: Summary, isPinned?: boolean }} Standing */

/**
 * @param {string} name of a model
 * @returns {Promise<Standing>}
 */
async function standingOf(name) {
  /** @type {Versions} */
  const { aliases, live_pinned } = await get(path`/v1/models/${name}/versions`, { limit: 0 });
  if (!aliases.live) return {};
  return { live: await get(path`/v1/models/${name}@${aliases.live}`), isPinned: live_pinned };
}

/**
 * @param {Standing} standing
 * @param {string} promote
 * @param {Goal} goal
 * @param {string} [target]
 * @returns {string} whether the new version will go live
 */
function outlook({ live, isPinned }, promote, goal, target) {
  if (promote === "false") return "It will not go live until you promote it.";
  if (!live) return "It will go live, and so answer predictions, as soon as it is trained.";
  const present = `version ${live.version}`;
  const isOther = !goal.tasks.includes(live.task) || (target && target !== live.target);
  const purpose = live.target ? `predicts ${live.target}` : "has another goal";
  if (promote === "true") {
    return `It will go live in place of ${present}, ${isOther ? `which ${purpose}` : "whatever its score"}.`;
  }
  if (isOther) {
    return `It will not go live, because ${present} is live and ${purpose}. Clear the name to make a new model.`;
  }
  if (isPinned) return `It will not go live, because ${present} was made live by hand.`;
  if (!live.target) return `It will go live in place of ${present}.`;
  const test = promote === "if_better" ? "scores worse" : "does clearly worse";
  return `It will go live in place of ${present}, unless it ${test} or its data looks wrong.`;
}

/**
 * A name that was typed is never changed, and the default is one that no model has.
 * @param {Profile} profile
 * @param {string[]} models
 * @param {string} given
 * @param {Request} request
 * @returns {{ element: HTMLElement, input: HTMLInputElement, read: (goal: Goal, target?: string) => Values, name: () => Promise<string> }}
 */
export function destinationChooser(profile, models, given, request) {
  const input = nameInput(given);
  const promote = select(
    [
      ["auto", "Unless it is clearly worse"],
      ["if_better", "Only if it is as good or better"],
      ["true", "Always"],
      ["false", "No"],
    ],
    String(request.promote),
  );
  promote.name = "promote";
  const notice = h("div", { class: "notice", "aria-live": "polite" });
  let [stem, asked] = ["", ""];

  /** @type {(goal: Goal, target?: string) => Values} */
  const read = (goal, target) => {
    // A name cannot hold Chinese, say, and two targets must not come to share one.
    const position = profile.columns.findIndex(({ name }) => name === target) + 1;
    const subject = !target ? goal.name : /^[\w .-]+$/.test(target) ? target : `column${position}`;
    stem = `${asName(profile.name).slice(0, 32)}-${asName(subject).slice(0, 31)}`;
    input.placeholder = freeName(stem, models);

    const model = models.includes(input.value) ? input.value : null;
    const view = async () => {
      const start = model ? `This adds a version to ${model}.` : "This is a new model.";
      const standing = model ? await standingOf(model) : {};
      return h("p", {}, `${start} ${outlook(standing, promote.value, goal, target)}`);
    };
    // Drawn only when it may differ, or the Train button could move from under the pointer.
    const question = JSON.stringify([model, promote.value, goal.name, target]);
    if (question !== asked) fill(notice, view, { keep: true });
    asked = question;
    return { promote: promote.value === "auto" ? undefined : promote.value };
  };
  const fields = h(
    "div",
    { class: "fields wide" },
    field("Model name", input, "Give an existing model's name to add a version to it."),
    field("Go live", promote, "Predictions come from a model's live version."),
  );
  return {
    element: h("div", { class: "stack" }, fields, notice, suggestions(input, models)),
    input,
    read,
    name: async () => input.value || freeName(stem, await namesOf("models")),
  };
}
