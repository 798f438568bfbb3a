// A program that a user might write, against the types that are generated from /openapi.json.

import createClient from "openapi-fetch";
import type { components, paths } from "./fitd.js";

type TrainingRequest = components["schemas"]["TrainingRequest"];

export async function trainAndPredict(baseUrl: string) {
  // Naming the media type keeps CSV out of the replies' types.
  const fitd = createClient<paths, "application/json">({
    baseUrl,
    querySerializer: { array: { style: "form", explode: false } },
  });

  const rows = Array.from({ length: 40 }, (_, months) => ({
    months,
    churned: months < 15 ? "yes" : "no",
  }));
  const trained = await fitd.POST("/v1/models/{name}/train", {
    params: { path: { name: "churn" }, query: { wait: 60 } },
    body: { algorithm: "logistic_regression", target: "churned", params: { C: 10 }, data: rows },
  });
  if (trained.data?.state !== "succeeded") throw new Error(trained.error?.error);

  const { data: model } = await fitd.GET("/v1/models/{ref}", {
    params: { path: { ref: "churn" } },
  });
  if (!model || !("algorithm" in model)) throw new Error("it is only what a form needs");
  if (model.algorithm !== "logistic_regression") throw new Error("it is some other model");
  // @ts-expect-error: only k-means has centres
  void model.details.centers;

  const answer = await fitd.POST("/v1/models/{ref}/predict", {
    params: { path: { ref: "churn" }, query: { keep: ["id", "months"] } },
    body: [
      { id: "a", months: 2 },
      { id: "b", months: 30 },
    ],
  });
  if (answer.error) throw new Error(answer.error.error);

  const missing = await fitd.GET("/v1/jobs/{id}", { params: { path: { id: "99" } } });
  return {
    C: model.params.C,
    converged: model.details.converged,
    predictions: answer.data.predictions,
    kept: answer.data.kept,
    refusal: missing.error?.code,
  };
}

export const mistakes: TrainingRequest[] = [
  // @ts-expect-error: there is no such algorithm
  { algorithm: "xgboost", target: "y" },
  // @ts-expect-error: an SVM needs a target
  { algorithm: "svm" },
  // @ts-expect-error: there is no such kernel
  { algorithm: "svm", target: "y", params: { kernel: "cubic" } },
  // @ts-expect-error: that parameter is a forest's
  { algorithm: "kmeans", params: { n_estimators: 5 } },
];
