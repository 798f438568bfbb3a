// A model's overview: how good it is, and the pictures that suit it.

import { get } from "../lib/api.js";
import { withRemedy } from "../lib/files.js";
import { row } from "../lib/layout.js";
import { go, path, refOf, trainingAddress } from "../lib/links.js";
import { emptyState, warningList } from "../lib/states.js";
import { anomalyScoresCard } from "../pictures/anomalies.js";
import { blendCard } from "../pictures/blend.js";
import { confusionCard, rocCard } from "../pictures/classification.js";
import { centresCard, clusterMapCard, elbowCard, profilesCard } from "../pictures/clusters.js";
import { loadingsCard, projectionCard, screeCard } from "../pictures/components.js";
import { driftCard } from "../pictures/drift.js";
import { leaderboardCard } from "../pictures/leaderboard.js";
import { learningCurveCard } from "../pictures/learning.js";
import { predictedAgainstActualCard } from "../pictures/regression.js";
import { rulesCard } from "../pictures/rules.js";
import { scoreCard } from "../pictures/scores.js";
import { treeCard } from "../pictures/tree.js";
import { weightsCard } from "../pictures/weights.js";
import { openModel } from "./frame.js";

/** @import { Catalogue, Content, Model, Page, Plots, Remedy, Task } from "../lib/types.js" */

// A card that does not suit the model gives nothing.
/** @type {Record<Task, (model: Model, plots: Plots) => Content[]>} */
const pictures = {
  classification: (model, plots) => [
    row(confusionCard(model), rocCard(model, plots)),
    row(blendCard(model), weightsCard(model, plots), learningCurveCard(plots)),
    leaderboardCard(model),
    treeCard(model),
    driftCard(model),
  ],
  regression: (model, plots) => [
    row(predictedAgainstActualCard(model, plots), blendCard(model), weightsCard(model, plots)),
    learningCurveCard(plots),
    leaderboardCard(model),
    treeCard(model),
    driftCard(model),
  ],
  clustering: (model, plots) => [
    row(clusterMapCard(plots), elbowCard(model)),
    profilesCard(model),
    centresCard(model),
    driftCard(model),
  ],
  projection: (model, plots) => [
    row(screeCard(model), projectionCard(plots)),
    loadingsCard(model),
    driftCard(model),
  ],
  association: (model) => [rulesCard(model)],
  anomaly_detection: (model) => [anomalyScoresCard(model), treeCard(model), driftCard(model)],
};

/**
 * A remedy opens the training form. Those for reading the table belong to the data set's page.
 * @param {Model} model
 * @param {Catalogue} catalogue
 * @returns {Content}
 */
function warningsOf({ name, dataset, request, warnings }, catalogue) {
  /** @param {Remedy} remedy */
  const suits = ({ options }) => dataset && catalogue.request.some((key) => key.name in options);
  return warningList(
    warnings.map((warning) => ({ ...warning, remedies: warning.remedies?.filter(suits) })),
    ({ options }) => go(trainingAddress(withRemedy(request, options), name)),
  );
}

/** @type {Page} */
export async function modelPage({ name }) {
  const { model, frame } = await openModel(name, "Overview");
  if (model.imported_from) {
    const note = "It came without its training rows, so it has no scores or drift. Call /evaluate.";
    return [frame, emptyState(note), warningList(model.warnings), treeCard(model)];
  }
  /** @type {[Plots, Catalogue]} */
  const [plots, catalogue] = await Promise.all([
    get(path`/v1/models/${refOf(model)}/plots`),
    get("/v1/algorithms"),
  ]);
  return [
    frame,
    scoreCard(model),
    warningsOf(model, catalogue),
    warningList(plots.warnings),
    pictures[model.task](model, plots),
  ];
}
