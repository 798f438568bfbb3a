// Every model, and the jobs that are still at work or have failed.

import { get, ifRefused } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { moment, percent } from "../lib/format.js";
import { badge, card, paged, pageHeading, table } from "../lib/layout.js";
import { link, path, refOf } from "../lib/links.js";
import { plain } from "../lib/messages.js";
import { emptyState, fill } from "../lib/states.js";
import { refresh } from "../lib/visit.js";
import { watch } from "../lib/watch.js";
import { shortScore } from "../pictures/scores.js";
import { summaryColumns } from "./frame.js";
import { isUnfinished, stageOf } from "./job.js";

/** @import { Content, Job, Page, Summary } from "../lib/types.js" */
/** @typedef {{ models: Summary[], total: number }} Listing */

const MODELS_AT_ONCE = 25;
const JOBS_READ = 200;
const POLL_SECONDS = 2;

/**
 * @param {Job} job
 * @returns {HTMLElement}
 */
function jobLink({ id, model_name: name }) {
  return link(name, path`#/jobs/${id}`);
}

/**
 * A failure stays in view until its model is trained again.
 * @param {Job[]} jobs newest first
 * @returns {Content}
 */
function jobCards(jobs) {
  const unfinished = jobs.filter(isUnfinished);
  const failed = jobs.filter(
    (job) => job.state === "failed" && job === jobs.find((it) => it.model_name === job.model_name),
  );
  const progress = table("Jobs", unfinished, [
    { head: "Model", cell: jobLink },
    { head: "Stage", cell: stageOf },
    { head: "Progress", cell: ({ progress }) => percent(progress), numeric: true },
  ]);
  const failures = table("Failed jobs", failed, [
    { head: "Model", cell: jobLink },
    { head: "Why", cell: ({ error }) => h("span", { class: "prose" }, plain(error ?? "")) },
    { head: "When", cell: ({ finished }) => finished && moment(finished), minor: true },
  ]);
  return [
    unfinished.length > 0 && card("In training", null, progress),
    failed.length > 0 &&
      card("Failed", "Each stays here until its model is trained again.", failures),
  ];
}

/** @returns {HTMLElement} */
function modelsCard() {
  /** @type {(part: { offset: number, limit: number }) => Promise<[Content, number]>} */
  const view = async (part) => {
    /** @type {Listing} */
    const { models, total } = await get("/v1/models", part);
    const listed = table("Models", models, [
      {
        head: "Name",
        cell: (model) => [
          link(model.name, path`#/models/${model.live ? model.name : refOf(model)}`, "spaced"),
          !model.live && badge("not live"),
        ],
      },
      { head: "Version", cell: ({ version }) => version, numeric: true, minor: true },
      summaryColumns.algorithm,
      { head: "Predicts", cell: ({ target }) => target ?? "–", minor: true },
      { head: "Score", cell: shortScore },
      { ...summaryColumns.rows, minor: true },
      { ...summaryColumns.trained, minor: true },
    ]);
    return [listed, total];
  };
  const list = paged(MODELS_AT_ONCE, view, { key: "from" });
  return card("Trained models", "Each one's live version, or else its newest.", list);
}

/** @returns {Promise<{ jobs: Job[], listing: Listing }>} */
async function readState() {
  // The jobs are read first, so that one that has just succeeded has its model in the list.
  const reply = await get("/v1/jobs", { limit: JOBS_READ }).catch(ifRefused);
  const listing = await get("/v1/models", { limit: MODELS_AT_ONCE });
  return { jobs: reply?.jobs ?? [], listing };
}

/** @type {Page} */
export async function modelsPage() {
  const first = await readState();
  const { total } = first.listing;
  const jobs = h("div", { class: "stack" }, jobCards(first.jobs));
  /** @param {typeof first} state whose models, on any page of the list, change when this does */
  const summary = ({ jobs, listing }) =>
    JSON.stringify([listing, jobs.filter(({ promoted }) => promoted).map(({ id }) => id)]);
  /** @param {typeof first} next */
  const changed = (next) =>
    summary(next) === summary(first)
      ? fill(jobs, async () => jobCards(next.jobs), { keep: true })
      : refresh();
  const actions = [
    link("Import a model", "#/import", "button"),
    link("Train a model", "#/train", "button primary"),
  ];
  return [
    pageHeading(
      "Models",
      "Calls to a model are answered by its live version.",
      total > 0 && actions,
    ),
    watch(first, readState, changed, { seconds: POLL_SECONDS }),
    jobs,
    total > 0 ? modelsCard() : emptyState("No model has been trained yet.", actions),
  ];
}
