// A training job's progress, until it gives way to its model.

import { call, get } from "../lib/api.js";
import { button, h } from "../lib/dom.js";
import { percent, stageTitle } from "../lib/format.js";
import { pageHeading } from "../lib/layout.js";
import { link, path, refOf } from "../lib/links.js";
import { plain } from "../lib/messages.js";
import { attempt, emptyState, errorState } from "../lib/states.js";
import { watch } from "../lib/watch.js";

/** @import { Job, Page } from "../lib/types.js" */

// The daemon holds each call for this long, or until the job ends.
const POLL_SECONDS = 0.3;

/** @type {Record<Job["state"], string>} */
const notes = {
  queued: "It will start, and go on, even if you leave this page.",
  running: "Training goes on if you leave this page.",
  succeeded: "Training has finished.",
  failed: "Training failed, and no version was stored.",
  cancelled: "No version was stored.",
};

/**
 * @param {Job} job
 * @returns {boolean}
 */
export function isUnfinished({ state }) {
  return state === "queued" || state === "running";
}

/**
 * @param {Job} job which is unfinished
 * @returns {string}
 */
export function stageOf({ state, stage }) {
  return state === "queued" ? "Waiting for its turn" : stageTitle(stage);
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
    const reason = job.promotion ? plain(job.promotion) : "";
    return emptyState(`Version ${job.model.version} was stored, but is not live. ${reason}`, see);
  }
  return emptyState("This job's model has since been deleted.", link("See the models", "#/models"));
}

/** @type {Page} */
export async function jobPage({ name: id, signal }) {
  const route = path`/v1/jobs/${id}`;
  /** @type {Job} */
  const first = await get(route);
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
  const note = h("span");

  /** @param {Job} job */
  function show(job) {
    note.textContent = notes[job.state];
    if (isUnfinished(job)) {
      bar.value = job.progress;
      share.textContent = percent(job.progress);
      if (stage.textContent !== stageOf(job)) stage.textContent = stageOf(job);
    } else if (job.model && job.promoted) {
      if (!signal.aborted) location.replace(path`#/models/${refOf(job.model)}`);
    } else {
      body.replaceChildren(ending(job));
    }
  }
  show(first);
  const connection = watch(first, () => get(route, { wait: POLL_SECONDS }), show, {
    seconds: 0.1,
    until: (job) => !isUnfinished(job),
  });
  return [pageHeading(`Training ${first.model_name}`, note), connection, body];
}
