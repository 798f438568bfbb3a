// Try it and Monitor. The tests share a daemon, and each has a model of its own.

import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { after, before, test } from "node:test";
import { assertDrawn, button, card, cellsOf, openPage, settled } from "../support/browser.js";
import { startDaemon } from "../support/daemon.js";
import { browser, customers, follow, store, upload } from "./fixture.js";

const churn = { dataset: "customers", target: "churned", algorithm: "logistic_regression" };
const percent = (share) => `${(100 * share).toFixed(1)}%`;
const csv = (header, length, cells) =>
  [header, ...Array.from({ length }, (_, row) => cells(row))].join("\n");

let daemon;
before(async () => {
  daemon = await startDaemon();
  await daemon.call("PUT", "/v1/datasets/customers", customers);
});
after(() => daemon.stop());

function servingTest(name, body) {
  test(name, async () => {
    const { page, faults } = await openPage(browser, [daemon.url]);
    const visit = async (address) => {
      await page.goto("about:blank");
      await page.goto(`${daemon.url}/#${address}`);
      await settled(page);
    };
    try {
      await body({ page, visit });
      assert.deepEqual(faults, []);
    } finally {
      await page.context().close();
    }
  });
}

async function answered(page, label = "Predict") {
  await button(page, label).click();
  await card(page, "Answer").waitFor();
  await settled(page);
}

async function rowOf(page) {
  const command = await card(page, "With curl").locator("pre").textContent();
  return JSON.parse(/--data-binary '(.*)'$/.exec(command)[1]);
}

servingTest("Try it follows a rollback that was made elsewhere", async ({ page, visit }) => {
  await store(daemon, "moved", churn);
  await store(daemon, "moved", { ...churn, algorithm: "naive_bayes", promote: true });
  const setLive = (version) => daemon.call("PUT", "/v1/models/moved/aliases/live", { version });
  await visit("/models/moved/try");
  await page.getByLabel("months").fill("2");
  await setLive(1);
  await button(page, "Predict").click();
  await card(page, "Answer").getByText("From version 1, which is live.").waitFor();
  const [row] = await rowOf(page);
  assert.equal(row.months, 2);
  const { probabilities } = await daemon.call("POST", "/v1/models/moved@1/predict", row);
  assert.ok((await card(page, "Answer").innerText()).includes(percent(probabilities[0][1])));

  await setLive(2);
  const saved = page.waitForEvent("download");
  await upload(page, "new.csv", customers);
  assert.equal((await saved).suggestedFilename(), "new-scored-moved-v2.csv");
  await card(page, "Answer").getByText("From version 2, which is live.").waitFor();
  await page.getByText("Scored by version 2").waitFor();

  await visit("/models/moved@2/try");
  await page.getByText("then press Predict").waitFor();
  await setLive(1);
  await button(page, "Predict").click();
  await card(page, "Answer").getByText("From version 2, which is not live.").waitFor();
  assert.match(await card(page, "With curl").innerText(), /moved@2\/predict/);
});

servingTest("trials are not traffic, and a file has its own drift", async ({ page, visit }) => {
  const header = ["y", ...Array.from({ length: 20 }, (_, at) => `x${at}`)];
  const cells = (shift) => (row) =>
    header.map((_, at) => ((row * (at + 1) * 37) % 101) + (at > 6 ? shift : 0));
  const query = "target=y&task=regression&algorithm=linear_regression&wait=60";
  await daemon.call("POST", `/v1/models/wide/train?${query}`, csv(header, 303, cells(0)));
  await daemon.call("PUT", "/v1/models/wide/log", {});
  const recorded = () =>
    Promise.all(
      ["drift", "log"].map(async (of) => (await daemon.call("GET", `/v1/models/wide/${of}`)).rows),
    );
  await visit("/models/wide/try");
  await answered(page);
  const saved = page.waitForEvent("download");
  await upload(page, "far.csv", csv(header, 202, cells(500)));
  assert.equal((await readFile(await (await saved).path(), "utf8")).trim().split("\n").length, 203);
  const file = card(page, "Score a file");
  await file.getByText("14 columns drifted").waitFor();
  const columns = async () => file.locator(".bars .label:visible").allInnerTexts();
  assert.deepEqual((await columns()).sort(), header.slice(7).sort());
  await file.getByText("6 steadier columns").click();
  assert.equal((await columns()).length, 20);
  assert.deepEqual(await recorded(), [0, 0]);

  await page.getByLabel("These are real cases").check();
  await upload(page, "near.csv", csv(header, 202, cells(0)));
  await file.getByText("no drift").waitFor();
  assert.deepEqual(await recorded(), [202, 202]);
});

servingTest("an edit is copied at once, and outlasts Back and reload", async ({ page, visit }) => {
  await store(daemon, "typed", churn);
  await page.setViewportSize({ width: 375, height: 800 }); // where Copy is under the answer
  await visit("/models/typed/try");
  await page.evaluate(() => {
    navigator.clipboard.writeText = async (text) => (window.copied = text);
  });
  await answered(page);
  await page.getByLabel("contract").selectOption("yearly");
  await page.getByLabel("age").fill("");
  await page.getByLabel("months").fill("9999");
  // The press ends the edit, and the new answer, which has warnings, comes before the release.
  await button(page, "Copy").hover();
  await page.mouse.down();
  await card(page, "Why").getByText("months = 9999").waitFor();
  await page.mouse.up();
  await page.getByText("Copied").waitFor();
  assert.match(await page.evaluate(() => window.copied), /"months":9999/);

  const row = await rowOf(page);
  assert.deepEqual([row[0].age, row[0].contract], [null, "yearly"]);
  await follow(page, "Versions");
  await card(page, "Versions").waitFor();
  for (const comeBack of [() => page.goBack(), () => page.reload()]) {
    await comeBack();
    await card(page, "Why").getByText("months = 9999").waitFor();
    assert.deepEqual(await rowOf(page), row);
  }
});

servingTest("reasons are in the row's own values, and add up", async ({ page, visit }) => {
  await store(daemon, "why", churn);
  await visit("/models/why/try?row.contract=yearly&row.support_calls=5");
  await answered(page);
  const why = await card(page, "Why").innerText();
  assert.match(why, /contract = yearly lowers the chance\s+-[\d.]+ points/);
  assert.match(why, /support_calls = 5 raises the chance\s+\+[\d.]+ points/);
  assert.match(why, /Lowers the chance\s+Raises the chance/);
  assert.doesNotMatch(why, /odds|logit/);
  const [, from, to] = /that churned is yes, from the usual ([\d.]+)% to ([\d.]+)%/.exec(why);
  const { probabilities } = await daemon.call("POST", "/v1/models/why/predict", await rowOf(page));
  assert.equal(`${to}%`, percent(probabilities[0][1]));
  const parts = [...why.matchAll(/(\S+) points/g)].map(([, part]) => Number(part));
  const rounding = 0.05 * (parts.length + 2);
  assert.ok(Math.abs(parts.reduce((sum, part) => sum + part) - (to - from)) <= rounding);
});

servingTest("times of day, units and tags have their own fields", async ({ page, visit }) => {
  const tags = ["red|large", "large|sale", "sale|red", "red", "large|red|sale"];
  const parcels = csv("start,load,labels,cost", 120, (at) => {
    const [hour, load, labels] = [6 + (at % 12), 1 + ((at * 7) % 41), tags[at % 5]];
    return [`${hour}:30`, `${load} kg`, labels, 3 * hour + load + 20.5 * labels.includes("sale")];
  });
  const query = "target=cost&algorithm=linear_regression&wait=60";
  await daemon.call("POST", `/v1/models/parcels/train?${query}`, parcels);
  await visit("/models/parcels/try");
  assert.match(await card(page, "One row").innerText(), /06:30 to 17:30[^]*Put \| between tags/);
  await page.getByLabel("start").fill("16:30");
  await page.getByLabel("load (kg)").fill("40");
  await page.getByLabel("labels").fill("sale|red");
  await answered(page);
  const cost = Number(await card(page, "Answer").locator("output").innerText());
  assert.ok(Math.abs(cost - (3 * 16 + 40 + 20.5)) < 0.5, String(cost));
  const why = await card(page, "Why").innerText();
  for (const fact of ["start = 16:30", "load = 40 kg", "labels = sale|red"]) {
    assert.ok(why.includes(`${fact} raises cost`), why);
  }
});

servingTest("an imported model can be tried and monitored", async ({ page, visit }) => {
  const file = await readFile("tests/fuzz/inputs/xgboost/tweedie", "utf8");
  await daemon.call("POST", "/v1/models/brought/import?format=xgboost&target=claims", file);
  await visit("/models/brought/try");
  await answered(page);
  const [row] = await rowOf(page);
  const { predictions } = await daemon.call("POST", "/v1/models/brought/predict", row);
  const shown = await card(page, "Answer").locator("output").innerText();
  assert.equal(Number(shown), Number(predictions[0].toPrecision(4)));
  await upload(
    page,
    "new.csv",
    csv(Object.keys(row), 2, () => Object.values(row)),
  );
  await page.getByText("Scored by version 1").waitFor();
  await settled(page);
  await follow(page, "Monitor");
  await card(page, "Drift").getByText("no training rows to compare with").waitFor();
});

servingTest("the cart offers every item, and is kept", async ({ page, visit }) => {
  const baskets = Array.from({ length: 400 }, (_, at) => [
    ...(at % 2 ? ["tea", "milk"] : ["jam", "bread"]),
    `spice ${at}`,
  ]);
  await daemon.call("POST", "/v1/models/shop/train?algorithm=association_rules&wait=60", {
    baskets,
  });
  await visit("/models/shop/try");
  await page.getByText(/^404 items.*The first 300 are shown/).waitFor();
  await page.getByRole("checkbox", { name: "tea" }).check();
  await page.getByLabel("Find an item").fill("ICE 399");
  await page.getByText(/^1 of 404 items/).waitFor();
  await page.getByRole("checkbox", { name: "spice 399 (rare)" }).check();
  await answered(page, "Recommend");
  await page.reload();
  assert.equal((await cellsOf(card(page, "Answer")))[0][0], "milk");
  assert.deepEqual(await rowOf(page), { items: ["tea", "spice 399"] });
  await button(page, "Remove tea").click();
  assert.deepEqual(await rowOf(page), { items: ["spice 399"] });
  await card(page, "Answer").getByText("tea", { exact: true }).waitFor();
});

servingTest("Monitor goes from an empty log to real accuracy", async ({ page, visit }) => {
  await store(daemon, "watched", churn);
  await visit("/models/watched");
  await follow(page, "Monitor");
  await page.getByLabel("Columns that identify a row").fill("customer");
  await button(page, "Turn the log on").click();
  await card(page, "History").getByText("The log was turned on").waitFor();

  const [header, ...lines] = customers.split("\n");
  const traffic = (length) => csv(`customer,${header}`, length, (at) => `${at},${lines[at]}`);
  await daemon.call("POST", "/v1/models/watched/predict", traffic(300));
  await page.reload();
  const accuracy = card(page, "Real accuracy");
  await accuracy.getByText("300 of its 300 logged rows cannot be judged").waitFor();
  await card(page, "Drift").getByText("of the last 300 rows").waitFor();

  await upload(page, "truth.csv", traffic(310));
  await page.getByText(/300 outcomes of truth.csv matched the log. 10 did not/).waitFor();
  const { metrics } = await daemon.call("POST", "/v1/models/watched/evaluate", traffic(300));
  await accuracy.getByText(`right for ${percent(metrics.accuracy)} of the 300 rows`).waitFor();

  const old = csv(
    "time,version,customer,prediction,churned",
    4,
    (at) => `2020-01-31T12:00:00Z,1,old${at},yes,${at ? "yes" : "no"}`,
  );
  await daemon.call("POST", "/v1/models/watched/log/rows", old);
  await page.getByLabel("Measure").selectOption("accuracy");
  await page.getByLabel("By", { exact: true }).selectOption("month");
  await accuracy.getByText("As a table").click();
  await assertDrawn(accuracy);
  assert.deepEqual((await cellsOf(accuracy)).at(-1), ["2020-01", "1", "4", "4", "75.0%"]);

  const setting = () => daemon.call("GET", "/v1/models/watched/log");
  await page.getByLabel("Days to keep a row").fill("30");
  await button(page, "Save").click();
  await button(page.getByRole("dialog"), "Cancel").click();
  await settled(page);
  await button(page, "Turn the log off").click();
  await button(page, "Turn the log on").waitFor();
  const { enabled, keep_days: days, rows } = await setting();
  assert.deepEqual([enabled, days, rows], [false, null, 304]);
  await button(page, "Delete the log").click();
  await button(page.getByRole("dialog"), "Delete").click();
  await page.getByText("It holds no rows.").waitFor();
  assert.equal((await setting()).rows, 0);
});
