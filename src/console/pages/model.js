// A model's overview: how good it is, and the pictures that suit it.

import { get } from "../lib/api.js";
import { withRemedy } from "../lib/files.js";
import { count } from "../lib/format.js";
import { folded, row } from "../lib/layout.js";
import { go, link, path, refOf, trainingAddress } from "../lib/links.js";
import { emptyState, warningList } from "../lib/states.js";
import { anomalyScoresCard, strangestCard } from "../pictures/anomalies.js";
import { blendCard } from "../pictures/blend.js";
import { calibrationCard, confusionCard, gainCard, rocCard } from "../pictures/classification.js";
import { centresCard, clusterMapCard, elbowCard, profilesCard } from "../pictures/clusters.js";
import { loadingsCard, screeCard } from "../pictures/components.js";
import { driftCard } from "../pictures/drift.js";
import { importanceCard } from "../pictures/importance.js";
import { leaderboardCard } from "../pictures/leaderboard.js";
import { learningCurveCard } from "../pictures/learning.js";
import { projectionCard } from "../pictures/projection.js";
import { predictedAgainstActualCard } from "../pictures/regression.js";
import { rulesCard } from "../pictures/rules.js";
import { scoreCard } from "../pictures/scores.js";
import { segmentsCard } from "../pictures/segments.js";
import { whyLive } from "../pictures/standing.js";
import { thresholdCard } from "../pictures/threshold.js";
import { treeCard } from "../pictures/tree.js";
import { weightsCard } from "../pictures/weights.js";
import { openModel } from "./frame.js";

/** @import { Catalogue, Content, Model, Page, Plots, Remedy, Task, Warning } from "../lib/types.js" */

/** @typedef {{ plots: Plots, catalogue: Catalogue, isLive: boolean }} Context */

const UNNAMED_TARGET = "(unnamed)"; // of a model that was imported without one

/**
 * @param {Model} model with a target
 * @param {Context} context
 * @returns {Content[]} how it works inside, which fewer readers need
 */
function workings(model, { plots, catalogue }) {
  return [
    row(blendCard(model, catalogue), weightsCard(model, plots), learningCurveCard(plots)),
    leaderboardCard(model),
    treeCard(model),
  ];
}

// A card that does not suit the model gives nothing.
/** @type {Record<Task, (model: Model, plots: Plots, context: Context) => Content[]>} */
const pictures = {
  classification: (model, plots, context) => [
    importanceCard(model),
    thresholdCard(model, plots, context.isLive),
    row(confusionCard(model), rocCard(model, plots)),
    row(gainCard(model, plots), calibrationCard(model, plots)),
    segmentsCard(model),
    workings(model, context),
    driftCard(model),
  ],
  regression: (model, plots, context) => [
    importanceCard(model),
    predictedAgainstActualCard(model, plots),
    segmentsCard(model),
    workings(model, context),
    driftCard(model),
  ],
  clustering: (model, plots) => [
    row(clusterMapCard(plots), elbowCard(model)),
    profilesCard(model),
    centresCard(model),
    driftCard(model),
  ],
  projection: (model, plots) => [
    row(screeCard(model, plots), projectionCard(model, plots)),
    loadingsCard(model),
    driftCard(model),
  ],
  association: (model) => [rulesCard(model)],
  anomaly_detection: (model) => [
    strangestCard(model),
    anomalyScoresCard(model),
    treeCard(model),
    driftCard(model),
  ],
};

/**
 * A remedy opens the training form. Those for reading the table belong to the data set's page.
 * @param {Model} model
 * @param {Catalogue} catalogue
 * @returns {Content}
 */
function warningsOf({ name, dataset, request, warnings }, catalogue) {
  /** @param {Remedy} remedy */
  const isOfTraining = ({ options }) => catalogue.request.some((key) => key.name in options);
  /** @param {Warning} warning */
  const isOfReading = ({ remedies = [] }) => remedies.length > 0 && !remedies.some(isOfTraining);
  const notes = warnings.filter(isOfReading);
  return [
    warningList(
      warnings
        .filter((warning) => !isOfReading(warning))
        .map((warning) => ({
          ...warning,
          remedies: dataset ? warning.remedies?.filter(isOfTraining) : [],
        })),
      ({ options }) => go(trainingAddress(withRemedy(request, options), name)),
    ),
    notes.length > 0 &&
      folded(
        `${count(notes.length, "note")} on how the table was read`,
        warningList(notes),
        dataset && link(`Change how ${dataset} is read`, path`#/data/${dataset}`),
      ),
  ];
}

/** @type {Page} */
export async function modelPage({ name }) {
  const { model, isLive, frame } = await openModel(name, "Overview");
  if (model.imported_from) {
    const note = "It came without its training rows, so it has no scores or drift of its own.";
    const canScore = model.target !== UNNAMED_TARGET;
    return [
      frame,
      emptyState(note),
      warningList(model.warnings),
      canScore && segmentsCard(model),
      treeCard(model),
    ];
  }
  /** @type {[Plots, Catalogue, string | false]} */
  const [plots, catalogue, standing] = await Promise.all([
    get(path`/v1/models/${refOf(model)}/plots`),
    get("/v1/algorithms"),
    isLive && whyLive(model),
  ]);
  return [
    frame,
    scoreCard(model, standing),
    warningsOf(model, catalogue),
    warningList(plots.warnings),
    pictures[model.task](model, plots, { plots, catalogue, isLive }),
  ];
}
