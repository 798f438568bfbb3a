import assert from "node:assert/strict";
import { execSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { card } from "../support/browser.js";
import { consoleTest, store } from "./fixture.js";

const TOKEN = "a-0123456789abcdef";

// Stores the kinds of model that the examples' own is not, and gives the names that calls need.
async function storeOthers(daemon) {
  const dataset = "customers";
  const target = "churned";
  await store(daemon, "tree", { dataset, target, algorithm: "decision_tree" });
  await store(daemon, "axes", {
    dataset,
    algorithm: "pca",
    exclude: [target],
    params: { n_components: 1 },
  });
  await daemon.call("PUT", "/v1/datasets/carts?format=baskets", "jam,tea\njam,tea\noat\n");
  await store(daemon, "shop", { dataset: "carts", algorithm: "association_rules" });
  const { id } = await daemon.call("POST", "/v1/models/slow/train", {
    dataset,
    target,
    algorithm: "logistic_regression",
    params: { solver: "gd", learning_rate: 1e-9, max_iter: 10000000, tol: 0 },
  });
  const [axes, shop] = [{ ref: "axes" }, { ref: "shop" }];
  return {
    cancelJob: { id },
    getTree: { ref: "tree" },
    transform: axes,
    inverseTransform: axes,
    listItems: shop,
    listItemsets: shop,
    listRules: shop,
    recommend: shop,
    deleteModel: shop,
  };
}

consoleTest(
  "the reference has a page for every call, with a curl command that works",
  { tokens: `admin ${TOKEN}\n` },
  async ({ page, daemon, visit }) => {
    const cwd = mkdtempSync(join(tmpdir(), "fitd-commands-"));
    const { paths } = await daemon.call("GET", "/openapi.json");
    const operations = Object.values(paths).flatMap(Object.values);
    const left = new Map(operations.map(({ operationId, summary }) => [operationId, summary]));
    const failures = {};
    async function run(id, names = {}) {
      await page.evaluate((hash) => (location.hash = hash), `/api/${id}`);
      await page.locator("h1", { hasText: left.get(id).slice(0, -1) }).waitFor();
      left.delete(id);
      for (const [name, value] of Object.entries(names)) {
        await page.getByLabel(name, { exact: true }).fill(value);
      }
      const command = await page.locator("pre").first().textContent();
      const env = { PATH: process.env.PATH, TOKEN };
      const reply = execSync(`${command} -s -w '\\n%{http_code}'`, { cwd, env }).toString();
      if (!/\n2\d\d$/.test(reply)) failures[id] = reply;
    }

    writeFileSync(join(cwd, "body.bin"), "no counts");
    await visit("/api");
    assert.equal(await page.locator(".calls a").count(), operations.length);
    await run("putDataset");
    const more =
      "tenure,plan,churned\n4,plus,yes\n5,plus,yes\n6,basic,yes\n40,basic,no\n41,basic,no\n42,plus,no\n";
    await daemon.call("POST", "/v1/datasets/customers/rows", more);
    await run("train");
    await daemon.call("GET", "/v1/jobs/1?wait=60");
    for (const [id, names] of Object.entries(await storeOthers(daemon))) await run(id, names);
    const last = ["deleteLog", "deleteDataset", "addDriftCounts"];
    for (const id of [...left.keys()]) if (!last.includes(id)) await run(id);
    for (const id of last) await run(id);
    rmSync(cwd, { recursive: true });
    // Only a replica can make the file that this call sends.
    assert.match(failures.addDriftCounts, /not a replica's drift counts/);
    assert.deepEqual(Object.keys(failures), ["addDriftCounts"], JSON.stringify(failures));
  },
);

consoleTest("a schema unfolds down to an algorithm's parameters", {}, async ({ page, visit }) => {
  await visit("/api");
  await page.getByRole("link", { name: "/v1/models/{name}/train" }).click();
  const body = card(page, "Body");
  for (const part of ["TrainingRequest", "RandomForestRequest", "RandomForestParams"]) {
    await body.getByText(part).click();
  }
  const member = body.getByRole("listitem").filter({ hasText: /^n_estimators/ });
  assert.match(
    await member.innerText(),
    /integer · default 100 · from 1 · up to 5000\s+The number of trees/,
  );
});
