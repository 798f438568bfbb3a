// Every model, and the jobs that are still at work.

import { get } from "../lib/api.js";
import { percent, stageTitle } from "../lib/format.js";
import { badge, card, paged, pageHeading, table } from "../lib/layout.js";
import { link, path, refOf } from "../lib/links.js";
import { emptyState } from "../lib/states.js";
import { shortScore } from "../pictures/scores.js";
import { summaryColumns } from "./frame.js";
import { isUnfinished } from "./job.js";

/** @import { Job, Page, Summary } from "../lib/types.js" */
/** @typedef {{ models: Summary[], total: number }} Listing */

/**
 * @param {Job[]} jobs
 * @returns {HTMLElement}
 */
function jobsCard(jobs) {
  const listed = table("Jobs", jobs, [
    { head: "Model", cell: (job) => link(job.model_name, path`#/jobs/${job.id}`) },
    { head: "Stage", cell: ({ stage }) => stageTitle(stage) },
    { head: "Progress", cell: ({ progress }) => percent(progress), numeric: true },
  ]);
  return card("In training", null, listed);
}

/** @returns {HTMLElement} */
function modelsCard() {
  const list = paged(25, async (part) => {
    /** @type {Listing} */
    const { models, total } = await get("/v1/models", part);
    const listed = table("Models", models, [
      {
        head: "Name",
        cell: (model) => [
          link(model.name, path`#/models/${refOf(model)}`, "spaced"),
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
  });
  return card("Trained models", "Each one's live version, or else its newest.", list);
}

/** @type {Page} */
export async function modelsPage() {
  /** @type {[Listing, { jobs: Job[] }]} */
  const [{ total }, { jobs }] = await Promise.all([
    get("/v1/models", { limit: 0 }),
    // A replica has models and no jobs.
    get("/v1/jobs").catch(() => ({ jobs: [] })),
  ]);
  const unfinished = jobs.filter(isUnfinished);
  const train = link("Train a model", "#/train", "button primary");
  return [
    pageHeading(
      "Models",
      "A model is served from the moment that it is trained.",
      total > 0 && train,
    ),
    unfinished.length > 0 && jobsCard(unfinished),
    total > 0 ? modelsCard() : emptyState("No model has been trained yet.", train),
  ];
}
