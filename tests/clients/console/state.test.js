// Pages tell the truth as the daemon's state changes, and keep what was typed.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { button, card, cellsOf, heading, settled } from "../support/browser.js";
import { baskets, consoleTest, customers, follow, store } from "./fixture.js";

const churn = { dataset: "customers", target: "churned", algorithm: "naive_bayes" };
// Steps so small that it would run for hours.
const endless = {
  ...churn,
  algorithm: "logistic_regression",
  params: { solver: "gd", learning_rate: 1e-9, max_iter: 10000000 },
};
const diverging = { ...endless, params: { solver: "gd", learning_rate: 1e300 } };

// Coming back to the tab makes a page look at once.
const comeBack = (page) => page.evaluate(() => dispatchEvent(new Event("focus")));
const mainText = (page) => page.getByRole("main").innerText();

consoleTest(
  "jobs are followed to their end, through a network cut",
  { refusals: ["ERR_FAILED"] },
  async ({ page, daemon, visit }) => {
    await daemon.call("PUT", "/v1/datasets/customers", customers);
    await visit("/models");
    await daemon.call("POST", "/v1/models/broken/train", diverging);
    const { error } = await daemon.call("GET", "/v1/jobs/1?wait=60");
    await daemon.call("POST", "/v1/models/slow/train", endless);
    await comeBack(page);
    const [[name, why]] = await cellsOf(card(page, "Failed"));
    assert.equal(name, "broken");
    assert.ok(why.includes(error.slice(1, 20)), why);

    await card(page, "In training").getByRole("link", { name: "slow" }).click();
    await page.getByRole("progressbar").waitFor();
    await page.route("**/v1/jobs/*", (route) => route.abort());
    await page.getByText("The server is not answering").waitFor();
    await daemon.call("POST", "/v1/jobs/2/cancel");
    await page.unrouteAll();
    await comeBack(page);
    await page.getByText("Training was cancelled").waitFor();
    assert.doesNotMatch(await mainText(page), /goes on|not answering/);

    await follow(page, "Models");
    await follow(page, "broken");
    await page.getByRole("alert").waitFor();
    assert.doesNotMatch(await mainText(page), /goes on/);

    await page.goBack();
    await card(page, "Failed").waitFor();
    await store(daemon, "broken", churn);
    await comeBack(page);
    assert.equal((await cellsOf(card(page, "Trained models")))[0][0], "broken");
    assert.equal(await card(page, "Failed").count(), 0);
  },
);

consoleTest("a page follows a rollback made elsewhere", {}, async ({ page, daemon, visit }) => {
  const setLive = async (version, reason) => {
    await daemon.call("PUT", "/v1/models/churn/aliases/live", { version, reason });
    await comeBack(page);
  };
  const versionTried = async () => {
    const reply = page.waitForResponse(/\/predict/);
    await button(page, "Predict").click();
    return (await (await reply).json()).version;
  };
  await daemon.call("PUT", "/v1/datasets/customers", customers);
  await store(daemon, "churn", churn);
  await store(daemon, "churn", { ...churn, promote: true });
  await visit("/models");
  await follow(page, "churn");
  await follow(page, "Try it");
  assert.equal(await versionTried(), 2);
  await setLive(1);
  await page.locator(".heading").getByText("version 1").waitFor();
  assert.equal(await versionTried(), 1);

  await setLive(2);
  await visit("/models/churn@2/try");
  await setLive(1, "a=b; too coarse");
  await page.getByText(/answered by version 1\. .*rolled back.*“a=b; too coarse”/).waitFor();
  await follow(page, "Open the live version");
  await page.locator(".heading").getByText("version 1").waitFor();
  assert.equal(new URL(page.url()).hash, "#/models/churn/try");
});

consoleTest(
  "only versions scored on the same rows have a winner, and another target asks first",
  { refusals: ["409"] },
  async ({ page, daemon, visit }) => {
    const live = async () => (await daemon.call("GET", "/v1/models/churn")).version;
    await daemon.call("PUT", "/v1/datasets/customers", customers);
    await store(daemon, "churn", churn);
    await store(daemon, "churn", {
      ...churn,
      algorithm: "decision_tree",
      exclude: ["age"],
      promote: false,
    });
    // The same name, size and labels, with other values.
    await daemon.call("PUT", "/v1/datasets/customers", customers.replace(/^\d/gm, "3"));
    await store(daemon, "churn", { ...churn, promote: false });
    await store(daemon, "churn", { ...churn, target: "plan" });

    const compared = card(page, "Side by side");
    await visit("/models/churn/versions?compare=1,2");
    assert.equal(await compared.locator(".best").count(), 5);
    await page.getByLabel("Compare version 3").check();
    await compared.getByText("scored on different rows").waitFor();
    assert.equal(await compared.locator(".best").count(), 0);

    const dialog = page.getByRole("dialog");
    await button(page, "Promote: version 4").click();
    assert.match(await dialog.innerText(), /4 predicts plan.*live version predicts churned/);
    await button(dialog, "Cancel").click();
    await settled(page);
    assert.equal(await live(), 1);
    await button(page, "Promote: version 4").click();
    await button(dialog, "Make it live").click();
    await button(page, "Roll back: version 1").waitFor();
    assert.equal(await live(), 4);
    assert.ok(await page.getByLabel("Compare version 3").isChecked());

    await daemon.call("PUT", "/v1/models/churn/log", { key: ["customer"] });
    await daemon.call("POST", "/v1/models/churn/outcomes", [{ customer: 7, plan: "plus" }]);
    await button(page, "Delete the model").click();
    await button(dialog, "Delete").click();
    await button(page.getByRole("dialog", { name: "Delete its log too?" }), "Delete").click();
    await page.getByText("No model has been trained yet").waitFor();
  },
);

consoleTest(
  "rule filters search, and outlast Back and a reload",
  {},
  async ({ page, daemon, visit }) => {
    await daemon.call("PUT", "/v1/datasets/carts?format=baskets", baskets);
    const params = { min_confidence: 0.07, min_support: 0.005 };
    await store(daemon, "shop", { dataset: "carts", algorithm: "association_rules", params });
    await visit("/models/shop");
    const rules = card(page, "Rules");
    assert.equal(await page.getByLabel("Least confidence").inputValue(), "7");
    assert.match(await rules.innerText(), /none below 0\.5%[^]*none below 7%/);

    await page.getByLabel("If the basket has").fill("caviar");
    await rules.getByText(/None of the \d+ items/).waitFor();
    await page.getByLabel("If the basket has").fill("PA");
    await button(rules, "pasta").click();
    await page.getByLabel("Least confidence").fill("10");
    await page.getByLabel("Sort by").selectOption("count");
    await settled(page);
    await button(rules, "Next").click();
    const query = "antecedent=pasta&min_confidence=0.1&sort=count&offset=15&limit=15";
    const expected = (await daemon.call("GET", `/v1/models/shop/rules?${query}`)).rules;
    const counts = async () => (await cellsOf(rules)).map((row) => Number(row[5]));
    const wanted = expected.map(({ count }) => count);
    assert.deepEqual(await counts(), wanted);

    await follow(page, "Models");
    await heading(page, "Models").waitFor();
    await page.goBack();
    assert.deepEqual(await counts(), wanted);
    await page.reload();
    assert.deepEqual(await counts(), wanted);
    assert.equal(await page.getByLabel("If the basket has").inputValue(), "pasta");
  },
);

async function importFile(page, name, content) {
  await page
    .getByLabel("Model file")
    .setInputFiles({ name, mimeType: "", buffer: Buffer.from(content) });
}

consoleTest(
  "a model is exported, and imported without replacing another",
  { refusals: ["422"] },
  async ({ page, daemon, visit }) => {
    const save = async (label) => {
      const saving = page.waitForEvent("download");
      await button(page, `${label}: version 1`).click();
      const file = await saving;
      return [file.suggestedFilename(), readFileSync(await file.path())];
    };
    await daemon.call("PUT", "/v1/datasets/customers", customers);
    await store(daemon, "churn", churn);
    await visit("/models/churn/versions");
    const onnx = await fetch(`${daemon.url}/v1/models/churn/export?format=onnx`);
    assert.deepEqual(await save("ONNX"), ["churn-1.onnx", Buffer.from(await onnx.arrayBuffer())]);
    const exported = await save("Export");

    await follow(page, "Models");
    await follow(page, "Import a model");
    await importFile(page, "notes.txt", "not a model");
    await button(page, "Import").click();
    const refusal = await page.getByRole("alert").innerText();
    assert.match(refusal, /not a model/);
    assert.doesNotMatch(refusal, /curl|GET|=/);

    await importFile(page, ...exported);
    await page.getByText("This adds a version to churn").waitFor();
    await button(page, "Import").click();
    await page.getByText(/Version 2 is not live.*without being made live/).waitFor();
    assert.equal((await daemon.call("GET", "/v1/models/churn")).version, 1);

    for (const library of ["lightgbm", "xgboost"]) {
      await visit("/import");
      await importFile(page, `${library}.txt`, readFileSync(`tests/fuzz/inputs/${library}/binary`));
      await page.getByLabel("Column that it predicts").fill("left");
      await page.getByLabel("Classes").fill("no,yes");
      await button(page, "Import").click();
      await heading(page, library).waitFor();
      const { imported_from, target, classes } = await daemon.call("GET", `/v1/models/${library}`);
      assert.deepEqual([imported_from, target, classes], [library, "left", ["no", "yes"]]);
    }
  },
);
