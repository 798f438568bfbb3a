// Uploads that need care, jobs, versions and tokens.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { button, card, cellsOf, heading, settled } from "../support/browser.js";
import { chooseFile, consoleTest, customers, follow, store, train, upload } from "./fixture.js";

const churn = { dataset: "customers", target: "churned", algorithm: "decision_tree" };

consoleTest("a dropped file never replaces a data set", {}, async ({ page, daemon, visit }) => {
  await daemon.call("PUT", "/v1/datasets/Cafe-sales", "a\n1\n");
  await visit("/");
  const dataTransfer = await page.evaluateHandle(
    (bytes) => {
      const transfer = new DataTransfer();
      transfer.items.add(new File([new Uint8Array(bytes)], "Café sales.csv.gz"));
      return transfer;
    },
    [...gzipSync("a,b\n1,x\n2,y\n")],
  );
  await page.getByText("Drop a CSV or Excel file here").dispatchEvent("drop", { dataTransfer });
  await heading(page, "Cafe-sales-2").waitFor();
  assert.deepEqual(await cellsOf(card(page, "Rows")), [
    ["1", "x"],
    ["2", "y"],
  ]);

  await button(page, "Delete").click();
  await button(page.getByRole("dialog"), "Delete").click();
  const stored = await cellsOf(card(page, "Stored data sets"));
  assert.deepEqual(
    stored.map((row) => row.slice(0, 2)),
    [["Cafe-sales", "1"]],
  );
});

consoleTest("a workbook's other sheet is read by a click", {}, async ({ page, visit }) => {
  await visit("/");
  await upload(page, "months.xlsx", readFileSync(new URL("months.xlsx", import.meta.url)));
  await heading(page, "months").waitFor();
  assert.deepEqual(await cellsOf(card(page, "Rows")), [
    ["1", "x"],
    ["2", "y"],
  ]);
  await page.getByLabel("Sheet", { exact: true }).selectOption("April");
  await card(page, "Rows").getByText("z", { exact: true }).waitFor();
  assert.deepEqual(await cellsOf(card(page, "Rows")), [["3", "z"]]);
  await page.getByLabel("Sheet", { exact: true }).selectOption({ index: 0 });
  await card(page, "Rows").getByText("y", { exact: true }).waitFor();
});

consoleTest(
  "refusals and warnings are settled by a click",
  { refusals: ["422"] },
  async ({ page, daemon, visit }) => {
    const rows = Array.from(
      { length: 12 },
      (_, row) => `0${1 + (row % 9)}/02/2024,${row % 3 ? row : "none"}`,
    );
    const file = `day,amount\n${rows.join("\n")}\n`;
    const amountType = async (name) =>
      (await daemon.call("GET", `/v1/datasets/${name}`)).columns[1].type;
    const asMissing = page
      .getByRole("list", { name: "Warnings" })
      .getByRole("button", { name: /missing/i });
    await visit("/");
    await upload(page, "sales.csv", file);
    await page
      .getByRole("alert")
      .getByRole("button", { name: /day first/i })
      .click();
    await heading(page, "sales").waitFor();
    assert.equal(await amountType("sales"), "category");
    await asMissing.click();
    await page.getByText("4 missing").waitFor();
    assert.equal(await amountType("sales"), "number");
    assert.equal((await cellsOf(card(page, "Rows")))[1][0], "2024-02-02");

    // Only the file has the spelling, and the stored rows are left alone.
    const prices = "item,price\na,$1.50\nb,$2\n";
    await daemon.call("PUT", "/v1/datasets/old", prices);
    await visit("/data/old");
    await chooseFile(page, button(page, "Read as a category"), "old.csv", prices);
    await heading(page, "old-2").waitFor();
    assert.deepEqual([await amountType("old"), await amountType("old-2")], ["number", "category"]);
  },
);

consoleTest(
  "a refused setting is pointed at, and a job is cancelled",
  { refusals: ["422"] },
  async ({ page, daemon, visit }) => {
    await daemon.call("PUT", "/v1/datasets/customers", customers);
    await visit("/train?target=churned&algorithm=logistic_regression");
    await page.getByLabel("max_iter").fill("many");
    await button(page, "Train").click();
    assert.match(await page.getByRole("alert").innerText(), /max_iter/);
    assert.equal(await page.getByLabel("max_iter").getAttribute("aria-invalid"), "true");

    // Steps so small that it would run for hours.
    await page.getByLabel("solver").selectOption("gd");
    await page.getByLabel("learning_rate").fill("1e-9");
    await page.getByLabel("max_iter").fill("10000000");
    await button(page, "Train").click();
    await page.getByRole("progressbar", { name: "Training" }).waitFor();
    await follow(page, "Models");
    await card(page, "In training").getByRole("link").click();
    await button(page, "Cancel").click();
    await page.getByText("Training was cancelled").waitFor();
    assert.equal((await daemon.call("GET", "/v1/jobs/1")).state, "cancelled");

    await page.evaluate(() => history.go(-3));
    assert.equal(await page.getByLabel("learning_rate").inputValue(), "1e-9");
  },
);

consoleTest(
  "versions are compared, rolled back, promoted and deleted",
  {},
  async ({ page, daemon, visit }) => {
    const versions = () => daemon.call("GET", "/v1/models/churn/versions");
    const becomesLive = (version) =>
      page
        .getByRole("row", { name: `Version ${version}` })
        .getByText("live")
        .waitFor();
    await daemon.call("PUT", "/v1/datasets/customers", customers);
    await store(daemon, "churn", {
      ...churn,
      params: { max_depth: 1 },
      exclude: ["age"],
      validation: { time: "months" },
    });
    await visit("/models/churn");
    await follow(page, "Train again");
    await page.getByLabel("max_depth").fill("4");
    await train(page, "churn");
    const second = await daemon.call("GET", "/v1/models/churn@2");
    assert.ok(!second.features.some(({ name }) => name === "age"));
    assert.equal(second.metrics.validation.method, "time");
    await follow(page, "Versions");
    const lines = await cellsOf(card(page, "Side by side"));
    assert.deepEqual(
      lines.find(([name]) => name === "max_depth"),
      ["max_depth", "1", "4"],
    );

    await button(page, "Roll back: version 1").click();
    await becomesLive(1);
    assert.equal((await versions()).aliases.live, 1);
    await button(page, "Promote: version 2").click();
    await becomesLive(2);
    await button(page, "Follow new versions").click();
    await button(page, "Follow new versions").waitFor({ state: "detached" });
    assert.equal((await versions()).live_pinned, false);

    await button(page, "Delete: version 1").click();
    await page.keyboard.press("Enter"); // on Cancel, which has the focus
    await page.getByRole("dialog").waitFor({ state: "detached" });
    await settled(page);
    assert.equal((await versions()).total, 2);
    await button(page, "Delete: version 1").click();
    await button(page.getByRole("dialog"), "Delete").click();
    await page.getByText("Tick two or more").waitFor();
    assert.equal((await versions()).total, 1);

    await button(page, "Delete the model").click();
    await button(page.getByRole("dialog"), "Delete").click();
    await page.getByText("No model has been trained yet").waitFor();
  },
);

consoleTest(
  "another target is warned of, and gets a name of its own",
  {},
  async ({ page, daemon, visit }) => {
    await daemon.call("PUT", "/v1/datasets/customers", customers.replace("monthly_bill", "账单"));
    await store(daemon, "churn", { ...churn, task: "classification" });
    await visit("/models/churn");
    await follow(page, "Train again");
    await page.getByLabel("Column to predict").selectOption("账单");
    await page
      .getByText("will not go live, because version 1 is live and predicts churned")
      .waitFor();
    await page.getByLabel("Model name").clear();
    await train(page, "customers-column7");
    assert.equal((await daemon.call("GET", "/v1/models/customers-column7")).task, "regression");
  },
);

consoleTest("a leak is left out by a click", {}, async ({ page, daemon, visit }) => {
  const leaky = customers.replace(/,(\w+)$/gm, (_, label) => `,${label},was_${label}`);
  await daemon.call("PUT", "/v1/datasets/customers", leaky);
  await store(daemon, "churn", churn);
  await visit("/models/churn");
  await page.getByRole("button", { name: /was_churned/ }).click();
  await train(page, "churn");
  const { features } = await daemon.call("GET", "/v1/models/churn@2");
  assert.equal(features.at(-1).name, "monthly_bill");
});

consoleTest("a version that is held back says why", {}, async ({ page, daemon, visit }) => {
  await daemon.call("PUT", "/v1/datasets/customers", customers);
  await store(daemon, "churn", churn);
  const inverted = customers.replace(/,(yes|no)$/gm, (_, was) => (was === "no" ? ",yes" : ",no"));
  await daemon.call("PUT", "/v1/datasets/customers", inverted);
  await visit("/models/churn");
  await follow(page, "Train again");
  await button(page, "Train").click();
  await page.getByText(/Version 2 was stored, but is not live.*changed their meaning/).waitFor();
  await follow(page, "See the new version");
  await page.getByText(/answered by version 1\. .*changed their meaning/).waitFor();
});

const [reader, admin] = ["r-0123456789abcdef", "a-0123456789abcdef"];
const guarded = { tokens: `read ${reader}\nadmin ${admin}\n`, refusals: ["401", "403"] };

consoleTest("a token is asked for when one is wanted", guarded, async ({ page, daemon }) => {
  const give = async (token) => {
    await page.getByLabel("Token", { exact: true }).fill(token);
    await page.keyboard.press("Enter");
  };
  await page.goto(daemon.url);
  await give("wrong");
  await page.getByRole("dialog").locator(".notice").waitFor();
  await give(reader);
  await button(page, "Use customers").click();
  await page
    .getByRole("dialog")
    .getByText(/train scope/)
    .waitFor();
  await give(admin);
  await follow(page, "Predict this: plan");
  await page.getByLabel("Algorithm").selectOption("naive_bayes");
  await train(page, "customers-plan");
  await follow(page, "Try it");
  await button(page, "Predict").click();
  const command = await card(page, "With curl").innerText();
  assert.ok(command.includes("Bearer $TOKEN") && !command.includes(admin));

  await button(page, "Forget token").click();
  await button(page.getByRole("dialog"), "Cancel").click();
  assert.match(await page.getByRole("alert").innerText(), /token/);
});

consoleTest(
  "each page has an empty, a loading and an error state",
  { refusals: ["404", "ERR_FAILED"] },
  async ({ page, visit }) => {
    for (const [address, words] of [
      ["/data", /No file at hand/],
      ["/train", /no data to train on/],
      ["/models", /No model has been trained/],
      ["/nowhere", /no page at this address/],
    ]) {
      await visit(address);
      assert.match(await page.getByRole("main").innerText(), words);
    }
    for (const address of [
      "/data/absent",
      "/jobs/7",
      "/models/absent",
      "/models/absent/try",
      "/models/absent/versions",
    ]) {
      await visit(address);
      assert.match(await page.getByRole("main").innerText(), /^Not found[^]*(absent|7)[^]*See the/);
    }

    const held = new Promise((resolve) => page.route("**/v1/datasets*", resolve, { times: 1 }));
    await follow(page, "Data");
    await page.getByRole("status").getByText("Loading").waitFor();
    await (await held).abort();
    assert.match(await page.getByRole("alert").innerText(), /did not answer/);
    await heading(page, "Data").waitFor(); // it tries again by itself
  },
);
