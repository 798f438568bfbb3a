// A model's overview, as someone who is no expert reads it.

import assert from "node:assert/strict";
import { assertDrawn, button, card, cellsOf, settled } from "../support/browser.js";
import { consoleTest, customers, store } from "./fixture.js";

const percent = (share) => `${(100 * share).toFixed(1)}%`;
const churn = { dataset: "customers", target: "churned" };
const PHONE = { viewport: { width: 375, height: 740 } };

// Each chart's sets of points, by label.
function drawnIn(scope) {
  return scope
    .locator("canvas")
    .evaluate((canvas) =>
      Object.fromEntries(
        window.Chart.getChart(canvas).data.datasets.map(({ label, data }) => [label, data]),
      ),
    );
}

function figuresIn(scope) {
  return scope
    .locator(".figures > div")
    .evaluateAll((tiles) =>
      Object.fromEntries(
        tiles.map(({ children }) => [
          children[0].textContent,
          Number(children[1].textContent.replaceAll(",", "")),
        ]),
      ),
    );
}

consoleTest("the overview says how good, and what matters", {}, async ({ page, daemon, visit }) => {
  await daemon.call("PUT", "/v1/datasets/customers", customers);
  const { score } = await store(daemon, "m", { ...churn, algorithm: "naive_bayes" });
  await visit("/models/m");
  const top = await card(page, "Score").innerText();
  assert.ok(top.includes(`its ROC AUC is ${score.value.toFixed(3)}, where guessing gets 0.500`));
  assert.match(top, /checked on 1,200 rows that it had not seen, by training it 5 times/);
  assert.match(top, /is live, because no other was live/);

  const { features } = await daemon.call("GET", "/v1/models/m/importance");
  const matters = card(page, "What matters");
  assert.deepEqual(
    await matters.locator("summary strong").allInnerTexts(),
    features.map(({ name }) => name),
  );
  await matters.getByText("“monthly” raises the chance of churned = yes most").waitFor();
  await matters.getByText("support_calls", { exact: true }).click();
  const { points } = await daemon.call("GET", "/v1/models/m/dependence?feature=support_calls");
  assert.deepEqual(
    (await drawnIn(matters)).support_calls,
    points.map(({ value, prediction }) => ({ x: value, y: prediction })),
  );

  const plots = await daemon.call("GET", "/v1/models/m/plots");
  for (const [name, [curve]] of [
    ["Gain curve", plots.cumulative_gain],
    ["Calibration", plots.calibration],
  ]) {
    const drawn = (await drawnIn(card(page, name)))["churned = yes"];
    assert.deepEqual(drawn.map(Object.values), curve.points);
  }

  const segments = card(page, "Scores by segment");
  await segments.getByLabel("Split by").selectOption("contract");
  await page.reload();
  const scored = await daemon.call("POST", "/v1/models/m/evaluate?dataset=customers&by=contract");
  assert.deepEqual(
    (await cellsOf(segments)).slice(1).map(([value, , auc, , missed]) => [value, auc, missed]),
    scored.groups.map(({ value, metrics }) => [
      value,
      metrics.auc.toFixed(3),
      percent(metrics.false_negative_rate),
    ]),
  );
  await segments.getByText("flatters these scores").waitFor();

  await store(daemon, "svm", { ...churn, algorithm: "svm", where: { plan: "plus" } });
  await visit("/models/svm");
  await matters.getByText("Higher values raise").first().waitFor();
  await card(page, "Who is flagged").getByText("its score of churned = yes").waitFor();

  const linear = { dataset: "customers", target: "monthly_bill", algorithm: "linear_regression" };
  await store(daemon, "bill", { ...linear, validation: "none" });
  await visit("/models/bill");
  await matters.getByText("were not measured").waitFor();
  assert.match(await card(page, "Score").innerText(), /its own training rows, which flatters it/);
  const perUnit = await card(page, "Coefficients")
    .getByRole("listitem")
    .evaluateAll((items) =>
      items.map(
        (item) =>
          parseFloat(item.querySelector(".bar").style.width) /
          Math.abs(item.querySelector(".numeric").textContent),
      ),
    );
  assert.ok(
    perUnit.length > 3 && perUnit.every((ratio) => Math.abs(ratio / perUnit[0] - 1) < 0.01),
  );
});

consoleTest("a threshold is saved without the rows", {}, async ({ page, daemon, visit }) => {
  const query = "algorithm=logistic_regression&target=churned&wait=60";
  await daemon.call("POST", `/v1/models/m/train?${query}`, customers);
  await visit("/models/m");
  const flagged = card(page, "Who is flagged");
  assert.ok(await button(flagged, "Save as a new version").isDisabled());
  await flagged.getByLabel("Threshold").press("ArrowLeft");
  await flagged.getByText("at least 49.0%, instead of 50.0%").waitFor();

  await flagged.getByLabel("Cost of a miss").fill("5");
  await button(flagged, "Find the cheapest").click();
  await page.reload();
  await settled(page);
  const { thresholds } = await daemon.call("GET", "/v1/models/m/plots");
  const cost = (row) => 5 * row.false_negatives + row.false_positives;
  const best = thresholds.reduce((least, row) => (cost(row) <= cost(least) ? row : least));
  const expected = {
    Flagged: best.true_positives + best.false_positives,
    Found: best.true_positives,
    Missed: best.false_negatives,
    "False alarms": best.false_positives,
    Cost: cost(best),
  };
  assert.deepEqual(await figuresIn(flagged), expected);

  await button(flagged, "Save as a new version").click();
  await flagged.getByText(`at least ${percent(best.threshold)}, as it does now`).waitFor();
  const live = await daemon.call("GET", "/v1/models/m");
  assert.deepEqual([live.version, live.threshold], [2, best.threshold]);
  const [, [missed]] = await cellsOf(card(page, "Confusion matrix"));
  assert.equal(parseInt(missed), expected.Missed);
});

consoleTest("PCA omits nothing silently", {}, async ({ page, daemon, visit }) => {
  await daemon.call("PUT", "/v1/datasets/customers", customers);
  const request = { dataset: "customers", algorithm: "pca", exclude: ["churned"] };
  const { details } = await store(daemon, "m", request);
  await store(daemon, "m", { ...request, params: { n_components: 4 } });
  await visit("/models/m");
  const ratios = details.explained_variance_ratio;
  await card(page, "Scree plot").getByText(`keeps 4 of ${ratios.length} components`).waitFor();
  const { Kept, Dropped } = await drawnIn(card(page, "Scree plot"));
  assert.deepEqual([...Kept.slice(0, 4), ...Dropped.slice(4)].map(percent), ratios.map(percent));

  await card(page, "Loadings").getByLabel("Components").selectOption("4 of 4");
  const [[feature, loading]] = await cellsOf(card(page, "Loadings"));
  assert.equal(loading, details.components[3][details.columns.indexOf(feature)].toFixed(3));

  const projection = card(page, "Projection");
  await projection.getByLabel("Colour by").selectOption("churned");
  await projection.getByText("of customers").waitFor();
  const { yes, no } = await drawnIn(projection);
  assert.equal(yes.length + no.length, 1000);
  const where = encodeURIComponent('{"churned":"yes"}');
  const leavers = await daemon.call(
    "POST",
    `/v1/models/m/transform?dataset=customers&where=${where}`,
  );
  assert.ok(yes.every(({ x }) => leavers.projections.some(([own]) => Math.abs(own - x) < 1e-9)));

  await projection.getByLabel("Colour by").selectOption("age");
  await projection
    .getByRole("img", { name: /coloured by age\. 18 to .*Other or missing/ })
    .waitFor();
});

consoleTest(
  "trees and anomalies, on a phone",
  { context: PHONE },
  async ({ page, daemon, visit }) => {
    await daemon.call("PUT", "/v1/datasets/customers", customers);
    const params = { max_depth: 3, class_weight: { yes: 10 } };
    await store(daemon, "tree", { ...churn, algorithm: "decision_tree", params });
    await visit("/models/tree");
    const tree = card(page, "The tree");
    const sizes = await tree.locator(".node small").allInnerTexts();
    const { nodes } = await daemon.call("GET", "/v1/models/tree/tree");
    assert.ok(sizes[1].includes(`${percent(nodes[1].weight / nodes[0].weight)} of the weight`));
    assert.ok(sizes.every((size) => !size.includes("row")));
    const hidden = await tree
      .getByRole("group", { name: "Tree" })
      .evaluate((box) => box.scrollWidth - box.clientWidth);
    assert.equal(hidden, 0);

    const wild = `${customers}\n43,39,plus,monthly,9000,0,53.81,no`;
    await daemon.call("PUT", "/v1/datasets/wild", wild);
    await store(daemon, "odd", { dataset: "customers", algorithm: "isolation_forest" });
    await visit("/models/odd");
    await assertDrawn(card(page, "Anomaly scores"));
    await card(page, "Strangest rows").getByLabel("Data set").selectOption("wild");
    const [[row, score, why]] = await cellsOf(card(page, "Strangest rows"));
    assert.equal(row, "1,201");
    assert.match(score, /anomaly/);
    assert.match(why, /^data_gb = 9000/);
  },
);
