// From an upload to a prediction, for each kind of model.

import assert from "node:assert/strict";
import { execSync } from "node:child_process";
import { readFile } from "node:fs/promises";
import { assertDrawn, button, card, cellsOf, heading, settled } from "../support/browser.js";
import { baskets, consoleTest, customers, follow, store, train, upload } from "./fixture.js";

async function startTraining(page, visit, goal) {
  await visit("/");
  await upload(page, "customers.csv", customers);
  await follow(page, "Train a model");
  await page.getByRole("radio", { name: goal }).check();
}

// Presses the button, and gives the reply to the curl command that the page then shows.
async function ask(page, label) {
  await button(page, label).click();
  await card(page, "Answer").waitFor();
  await settled(page);
  const command = await card(page, "With curl").locator("pre").textContent();
  return JSON.parse(execSync(command, { stdio: "pipe", env: { PATH: process.env.PATH } }));
}

const percent = (share) => `${(100 * share).toFixed(1)}%`;

consoleTest("a classifier, from the sample", {}, async ({ page, daemon, visit }) => {
  await visit("/");
  await button(page, "Use customers").click();
  await heading(page, "customers").waitFor();
  const age = page
    .getByRole("listitem")
    .filter({ has: page.getByRole("heading", { name: "age" }) });
  await assertDrawn(age);
  const gaps = customers.split("\n").filter((line) => line.startsWith(",")).length;
  assert.match(await age.innerText(), new RegExp(`number[^]*\\b${gaps} missing`));
  assert.equal((await cellsOf(card(page, "Rows")))[0][2], customers.split("\n")[1].split(",")[2]);

  await follow(page, "Predict this: churned");
  await train(page, "customers-churned");
  const { metrics, leaderboard } = await daemon.call("GET", "/v1/models/customers-churned");
  const score = await card(page, "Score").innerText();
  assert.ok(score.includes(percent(metrics.validation.accuracy)));
  assert.ok(score.includes(`Baseline ${percent(metrics.baseline.accuracy)}`));
  const confusion = await cellsOf(card(page, "Confusion matrix"));
  assert.deepEqual(
    confusion.map((row) => row.map((cell) => parseInt(cell))),
    metrics.validation.confusion,
  );
  assert.equal((await cellsOf(card(page, "Leaderboard")))[0][2], leaderboard[0].score.toFixed(3));
  await assertDrawn(card(page, "ROC curve"));

  await follow(page, "Try it");
  await page.getByLabel("support_calls").fill("5");
  await page.getByLabel("months").fill("2");
  await page.getByLabel("contract").selectOption("monthly");
  const reply = await ask(page, "Predict");
  assert.equal(await card(page, "Answer").locator("output").innerText(), "yes");
  assert.ok((await card(page, "Answer").innerText()).includes(percent(reply.probabilities[0][1])));

  await page.getByLabel("support_calls").fill("0");
  await page.getByLabel("contract").selectOption("yearly");
  await card(page, "Answer").locator("output", { hasText: "no" }).waitFor();

  const saved = page.waitForEvent("download");
  await page.getByLabel("These are real cases").check();
  await upload(page, "new.csv", customers);
  assert.equal((await saved).suggestedFilename(), "new-scored-customers-churned-v1.csv");
  const lines = (await readFile(await (await saved).path(), "utf8")).trim().split("\n");
  const given = customers.split("\n");
  assert.equal(lines[0], `${given[0]},prediction,probability_no,probability_yes`);
  assert.ok(given.every((line, row) => lines[row].startsWith(`${line},`)));

  await follow(page, "Overview");
  await card(page, "Drift").getByText("no drift").waitFor();
  await daemon.call(
    "POST",
    "/v1/models/customers-churned/predict",
    customers.replaceAll("yearly", "monthly"),
  );
  await daemon.call(
    "POST",
    "/v1/models/customers-churned/predict",
    customers.replaceAll("yearly", "monthly"),
  );
  await page.reload();
  await card(page, "Drift").getByText("1 column drifted").waitFor();
  assert.match(await card(page, "Drift").getByRole("listitem").first().innerText(), /^contract/);
});

consoleTest("a regression", {}, async ({ page, visit }) => {
  await startTraining(page, visit, "Predict a column");
  await page.getByLabel("Column to predict").selectOption("monthly_bill");
  await page.getByLabel("Algorithm").selectOption("linear_regression");
  await page.getByText("Columns to learn from").click();
  await page.getByRole("checkbox", { name: "churned" }).uncheck();
  await train(page, "customers-monthly_bill");
  await assertDrawn(card(page, "Predicted against actual"));
  // The sample charges 0.4 for each gigabyte.
  const coefficients = await card(page, "Coefficients").innerText();
  assert.ok(Math.abs(/data_gb\s+\+([\d.]+) per unit/.exec(coefficients)[1] - 0.4) < 0.02);
  assert.doesNotMatch(coefficients, /churned/);

  await follow(page, "Try it");
  await page.getByLabel("data_gb").fill("200");
  const { predictions, intervals } = await ask(page, "Predict");
  const answer = card(page, "Answer");
  assert.equal(
    Number(await answer.locator("output").innerText()),
    Number(predictions[0].toPrecision(4)),
  );
  assert.ok(
    (await answer.innerText()).includes(`between ${Number(intervals[0][0].toPrecision(4))} and`),
  );
  assert.match(
    await card(page, "Why").getByRole("listitem").first().innerText(),
    /^data_gb = \d+ raises/,
  );
});

consoleTest("a tree, as a diagram", {}, async ({ page, daemon, visit }) => {
  await startTraining(page, visit, "Predict a column");
  await page.getByLabel("Column to predict").selectOption("churned");
  await page.getByLabel("Algorithm").selectOption("decision_tree");
  await page.getByLabel("max_depth").fill("4");
  await train(page, "customers-churned");
  const { nodes } = await daemon.call("GET", "/v1/models/customers-churned/tree");
  const boxes = card(page, "The tree").locator(".node");
  assert.equal(await boxes.count(), nodes.filter(({ depth }) => depth <= 3).length);
  assert.ok(
    (await boxes.nth(1).innerText()).startsWith(`${nodes[0].feature} ≤ ${nodes[0].threshold}`),
  );
  await page.getByLabel("Depth").selectOption("4");
  await boxes.nth(nodes.length - 1).waitFor();
  assert.match(await card(page, "What matters").innerText(), /support_calls\s+Higher values raise/);
});

consoleTest("boosting, with row weights", {}, async ({ page, daemon, visit }) => {
  await startTraining(page, visit, "Predict a column");
  await page.getByLabel("Column to predict").selectOption("plan");
  await page.getByLabel("Row weights").selectOption("months");
  await page.getByLabel("Effort").selectOption("quick"); // which only auto may be sent
  await page.getByLabel("Algorithm").selectOption("gradient_boosting");
  assert.ok(await page.getByLabel("Effort").isHidden());
  await page.getByLabel("max_iter").fill("20");
  await train(page, "customers-plan");
  const { details, classes, weight } = await daemon.call("GET", "/v1/models/customers-plan");
  assert.equal(weight, "months");
  await page.getByText("weighted by months").waitFor();
  await assertDrawn(card(page, "Learning curve"));
  assert.ok((await card(page, "Learning curve").innerText()).includes(`${details.n_iter} rounds`));
  assert.match(await card(page, "What matters").innerText(), /monthly_bill\s+Higher values/);

  const trees = card(page, `One tree of ${details.trees}`);
  await trees.getByLabel("Round").selectOption(String(details.n_iter));
  await trees.getByLabel("Class").selectOption(classes.at(-1));
  await settled(page);
  const { nodes } = await daemon.call(
    "GET",
    `/v1/models/customers-plan/tree?index=${details.trees - 1}`,
  );
  const [, shown] = /→ (\S+)/.exec(await trees.locator(".node").nth(1).innerText());
  assert.equal(Number(shown), Number(nodes[1].prediction.toPrecision(4)));

  await follow(page, "Try it");
  const { predictions } = await ask(page, "Predict");
  assert.ok((await card(page, "Why").innerText()).includes(`that plan is ${predictions[0]}`));

  await follow(page, "Train again");
  assert.equal(await page.getByLabel("Row weights").inputValue(), "months");
  await page.getByRole("radio", { name: "Reduce the columns" }).check();
  assert.ok(await page.getByLabel("Row weights").isHidden());
  assert.equal(await page.getByLabel("Model name").inputValue(), "customers-plan");
  await page.getByLabel("Model name").fill("customers-components");
  await train(page, "customers-components");
});

consoleTest(
  "boosting with a log link is explained in the target's units too",
  {},
  async ({ page, daemon, visit }) => {
    await daemon.call("PUT", "/v1/datasets/customers", customers);
    await store(daemon, "bill", {
      dataset: "customers",
      target: "monthly_bill",
      algorithm: "gradient_boosting",
      params: { loss: "gamma", max_iter: 20 },
    });
    await visit("/models/bill");
    await page.getByText("adds to the logarithm of monthly_bill").waitFor();
    await follow(page, "Try it");
    const { predictions } = await ask(page, "Predict");
    const [, shown] = /move monthly_bill, from the usual [\d.]+ to (\d+\.?\d*)\./.exec(
      await card(page, "Why").innerText(),
    );
    assert.equal(Number(shown), Number(predictions[0].toPrecision(4)));
  },
);

// A wave, which a linear model misses, and steps, which a kernel blurs.
function wavesAndSteps() {
  const rows = Array.from({ length: 1000 }, (_, row) => {
    const [a, b, c] = [2, 3, 5].map((prime) => Number(((row * Math.sqrt(prime)) % 1).toFixed(3)));
    return [a, b, c, (3 * Math.sin(5 * (a + b)) + 2 * (Math.floor(5 * c) % 2)).toFixed(3)];
  });
  return ["a,b,c,y", ...rows].join("\n");
}

consoleTest("auto, with an effort, makes a blend", {}, async ({ page, daemon, visit }) => {
  await daemon.call("PUT", "/v1/datasets/waves", wavesAndSteps());
  await visit("/train?target=y");
  await page.getByLabel("Effort").selectOption("thorough");
  await train(page, "waves-y");
  const { details, leaderboard, request } = await daemon.call("GET", "/v1/models/waves-y");
  assert.equal(request.effort, "thorough");
  const weights = await card(page, "Members").locator(".bars .numeric").allInnerTexts();
  assert.deepEqual(
    weights.map(Number),
    details.members.map(({ weight }) => Number(weight.toPrecision(4))).sort((a, b) => b - a),
  );

  const board = card(page, "Leaderboard");
  const candidates = [];
  while (candidates.length < leaderboard.length) {
    candidates.push(...(await cellsOf(board)).map(([, candidate]) => candidate));
    if (candidates.length < leaderboard.length) await button(board, "Next").click();
  }
  assert.match(candidates[0], /^Blend\s*kept\s+[\d.]+ × [\w ]+( \+ [\d.]+ × [\w ]+)+$/);
  assert.ok(leaderboard.some(({ dropped }) => dropped));
  assert.deepEqual(
    candidates.map((text) => text.includes("dropped early")),
    leaderboard.map(({ dropped }) => Boolean(dropped)),
  );

  await follow(page, "Train again");
  assert.equal(await page.getByLabel("Effort").inputValue(), "thorough");
});

consoleTest(
  "a blend says when its explanation is estimated",
  {},
  async ({ page, daemon, visit }) => {
    await daemon.call("PUT", "/v1/datasets/customers", customers);
    for (const [algorithm, isEstimated] of [
      ["svm", true],
      ["linear_regression", false],
    ]) {
      const members = [{ algorithm }, { algorithm: "gradient_boosting", rounds: 10 }];
      await store(daemon, algorithm, {
        dataset: "customers",
        target: "monthly_bill",
        algorithm: "blend",
        params: { members },
      });
      await visit(`/models/${algorithm}/try`);
      await page.getByLabel("plan").selectOption("family");
      await ask(page, "Predict");
      const why = card(page, "Why");
      assert.match(await why.getByRole("listitem").first().innerText(), /^plan = family raises/);
      assert.equal((await why.innerText()).includes("estimated"), isEstimated);
    }
  },
);

consoleTest("k-means", {}, async ({ page, daemon, visit }) => {
  await startTraining(page, visit, "Find groups");
  await train(page, "customers-clusters");
  const { details } = await daemon.call("GET", "/v1/models/customers-clusters");
  await assertDrawn(card(page, "Clusters"));
  await assertDrawn(card(page, "Elbow curve"));
  assert.equal(await card(page, "Profiles").getByRole("listitem").count(), details.n_clusters);
  const [, age] = (await cellsOf(card(page, "Centres")))[0];
  assert.equal(Number(age), Number(details.centers[0][0].toPrecision(4)));

  await follow(page, "Try it");
  const { predictions } = await ask(page, "Predict");
  assert.equal(
    await card(page, "Answer").locator("output").innerText(),
    `Cluster ${predictions[0]}`,
  );
});

consoleTest("an isolation forest", {}, async ({ page, visit }) => {
  await startTraining(page, visit, "Find anomalies");
  await page.getByLabel("contamination").fill("0.05");
  await train(page, "customers-anomalies");
  assert.match(await card(page, "Score").first().innerText(), /flags 5\.0% of its training rows/);
  await assertDrawn(card(page, "Anomaly scores"));

  await follow(page, "Try it");
  await ask(page, "Predict");
  const answer = card(page, "Answer");
  assert.equal(await answer.locator("output").innerText(), "ordinary");
  await page.getByLabel("data_gb").fill("5000");
  await button(page, "Predict").click();
  await answer.locator("output", { hasText: "an anomaly" }).waitFor();
  const { scores } = await ask(page, "Predict");
  assert.ok((await answer.innerText()).includes(`scores ${scores[0].toFixed(3)}`));
  assert.match(
    await card(page, "Why").getByRole("listitem").first().innerText(),
    /^data_gb = \d+ raises/,
  );
});

consoleTest("PCA", {}, async ({ page, visit }) => {
  await startTraining(page, visit, "Reduce the columns");
  await page.getByLabel("n_components").fill("3");
  await train(page, "customers-components");
  await assertDrawn(card(page, "Scree plot"));
  await assertDrawn(card(page, "Projection"));
  assert.equal((await cellsOf(card(page, "Loadings")))[0].length, 1 + 3);

  await follow(page, "Try it");
  const { projections } = await ask(page, "Project");
  const shown = await card(page, "Answer").locator(".numeric").allInnerTexts();
  assert.deepEqual(
    shown.map(Number),
    projections[0].map((value) => Number(value.toPrecision(4))),
  );
});

consoleTest(
  "rules, from baskets that need an option",
  { refusals: ["400"] },
  async ({ page, daemon, visit }) => {
    await visit("/");
    await upload(page, "baskets.csv", baskets);
    await page
      .getByRole("alert")
      .getByRole("button", { name: /basket/i })
      .click();
    await follow(page, "Train a model");
    await train(page, "baskets-rules");
    const rules = card(page, "Rules");
    await assertDrawn(rules);

    const shown = async (column) => (await cellsOf(rules)).map((row) => row[column]);
    const counts = async (query) =>
      (await daemon.call("GET", `/v1/models/baskets-rules/rules?limit=15&${query}`)).rules.map(
        ({ count }) => String(count),
      );
    assert.deepEqual(await shown(5), await counts("sort=lift"));
    await button(rules, "Support").click();
    assert.deepEqual(await shown(5), await counts("sort=support"));
    await button(rules, "Next").click();
    assert.deepEqual(await shown(5), await counts("sort=support&offset=15"));
    await page.getByLabel("If the basket has").fill("soy sauce");
    assert.ok((await shown(0)).every((items) => items.includes("soy sauce")));
    await page.getByLabel("Least lift").fill("1000");
    await page.keyboard.press("Enter");
    await rules.getByText("No rule matches").waitFor();

    await follow(page, "Try it");
    await page.getByRole("checkbox", { name: "pasta" }).check();
    const { recommendations } = await ask(page, "Recommend");
    const items = (await cellsOf(card(page, "Answer"))).map(([item]) => item);
    assert.deepEqual(
      items,
      recommendations.map(({ item }) => item),
    );
    assert.deepEqual(items.slice(0, 3).sort(), ["basil", "parmesan", "tomatoes"]);
  },
);
