// A training job's progress, until it gives way to its model.

import { call, get } from "../lib/api.js";
import { button, h } from "../lib/dom.js";
import { percent, stageTitle } from "../lib/format.js";
import { pageHeading } from "../lib/layout.js";
import { link, path, refOf } from "../lib/links.js";
import { attempt, emptyState, errorState } from "../lib/states.js";

/** @import { Job, Page } from "../lib/types.js" */

const POLL_SECONDS = 0.3;

/**
 * @param {Job} job
 * @returns {boolean}
 */
export function isUnfinished({ state }) {
  return state === "queued" || state === "running";
}

/**
 * @param {Job} job which has ended
 * @returns {HTMLElement}
 */
function ending(job) {
  const back = button("Go back", () => history.back());
  if (job.state === "failed") return errorState(job.error, back);
  if (job.state === "cancelled") return emptyState("Training was cancelled.", back);
  if (job.model) {
    const see = link("See the new version", path`#/models/${refOf(job.model)}`, "button primary");
    return emptyState(
      `Version ${job.model.version} was stored, but is not live: ${job.promotion}.`,
      see,
    );
  }
  return emptyState("This job's model has since been deleted.", link("See the models", "#/models"));
}

/** @type {Page} */
export async function jobPage({ name: id, signal }) {
  const route = path`/v1/jobs/${id}`;
  /** @type {Job} */
  let job = await get(route);
  const stage = h("span", { role: "status" });
  const share = h("span", { class: "muted" });
  const bar = h("progress", { "aria-label": "Training" });
  const outlet = h("div");
  const cancel = button("Cancel", () => attempt(outlet, () => call("POST", `${route}/cancel`)));
  const body = h(
    "div",
    {},
    h(
      "div",
      { class: "card" },
      h("div", { class: "line" }, stage, share),
      bar,
      h("div", { class: "actions" }, cancel),
      outlet,
    ),
  );

  async function follow() {
    while (isUnfinished(job)) {
      bar.value = job.progress;
      share.textContent = percent(job.progress);
      const words = job.state === "queued" ? "Waiting for its turn" : stageTitle(job.stage);
      if (stage.textContent !== words) stage.textContent = words;
      job = await call("GET", route, { query: { wait: POLL_SECONDS }, signal });
    }
    if (signal.aborted) return;
    if (job.model && job.promoted) location.replace(path`#/models/${refOf(job.model)}`);
    else body.replaceChildren(ending(job));
  }
  follow().catch((error) => {
    const reload = button("Look again", () => location.reload());
    body.replaceChildren(errorState(error, reload));
  });
  const note = "Training goes on if you leave this page.";
  return [pageHeading(`Training ${job.model_name}`, note), body];
}
