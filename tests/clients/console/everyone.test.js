// The console with any text, on any screen, and without a mouse.

import axe from "axe-core";
import assert from "node:assert/strict";
import { execSync } from "node:child_process";
import { button, card, heading, settled } from "../support/browser.js";
import { baskets, consoleTest, customers, store } from "./fixture.js";

const MARKUP = "<img src=x onerror=alert(1)>";
const SHELL = "it's $(exit 1) `exit 1`";

const awkward = customers
  .replace("support_calls", MARKUP)
  .replace("churned", "是否流失")
  .replace("months", "__proto__")
  .replace("data_gb", SHELL)
  .replace("contract", `"a, b: ${"long".repeat(20)}"`)
  .replaceAll(",yes", `,流失${MARKUP}`)
  .replaceAll(",family", ",家庭套餐");

// Gives the address of every kind of page.
async function storeEverything(daemon) {
  await daemon.call("PUT", "/v1/datasets/table", awkward);
  await daemon.call(
    "PUT",
    "/v1/datasets/carts?format=baskets",
    baskets.replaceAll("milk", MARKUP).replaceAll("tofu", "豆腐"),
  );
  const requests = {
    tree: { algorithm: "decision_tree", target: "是否流失", search: { max_depth: [2, 4] } },
    logistic: { algorithm: "logistic_regression", target: "plan" },
    bayes: { algorithm: "naive_bayes", target: "是否流失" },
    linear: { algorithm: "linear_regression", target: MARKUP },
    boosted: {
      algorithm: "gradient_boosting",
      target: "plan",
      weight: MARKUP,
      params: { max_iter: 5 },
    },
    blend: {
      algorithm: "blend",
      target: "是否流失",
      params: {
        members: [
          { algorithm: "logistic_regression" },
          { algorithm: "gradient_boosting", rounds: 5 },
        ],
      },
    },
    kmeans: { algorithm: "kmeans", params: { max_clusters: 4 } },
    pca: { algorithm: "pca" },
    rules: { algorithm: "association_rules", dataset: "carts" },
  };
  for (const [name, request] of Object.entries(requests)) {
    await store(daemon, name, { dataset: "table", ...request });
  }
  await store(daemon, "logistic", { dataset: "table", ...requests.logistic, params: { C: 0.1 } });
  return [
    ...["/data", "/data/table", "/data/carts", "/train?dataset=table&algorithm=svm", "/models"],
    ...Object.keys(requests).map((name) => `/models/${name}`),
    ...[
      "/models/tree/try",
      "/models/rules/try",
      "/models/tree/monitor",
      "/models/logistic@1/versions",
      "/import?format=lightgbm&name=tree",
      "/api",
      "/api/predict",
    ],
  ];
}

async function violationsOn(page) {
  await page.evaluate(axe.source);
  const { violations } = await page.evaluate(() => window.axe.run({ preload: false }));
  return violations.map(({ id, nodes }) => `${id}: ${nodes[0].html} ${nodes[0].failureSummary}`);
}

for (const [screen, context] of Object.entries({
  "a light desktop": { colorScheme: "light" },
  "a dark phone": { colorScheme: "dark", viewport: { width: 360, height: 740 } },
})) {
  consoleTest(
    `every page is accessible and keeps text as text, on ${screen}`,
    { context },
    async ({ page, daemon, visit }) => {
      for (const address of await storeEverything(daemon)) {
        await visit(address);
        if (address.endsWith("/try")) {
          await page.locator("form button.primary").click();
          await card(page, "Answer").waitFor();
        }
        await page.locator("details").evaluateAll((all) => all.forEach((one) => (one.open = true)));
        const found = {
          alerts: await page.getByRole("alert").allInnerTexts(),
          images: await page.locator("main img").count(),
          overflow: await page.evaluate(() => document.documentElement.scrollWidth - innerWidth),
          violations: await violationsOn(page),
        };
        assert.deepEqual(
          { address, ...found },
          { address, alerts: [], images: 0, overflow: 0, violations: [] },
        );
      }

      await visit("/models/tree/try");
      await page.getByLabel(MARKUP).fill("5");
      await page.getByLabel("__proto__").fill("1");
      await page.getByLabel("a, b").selectOption("monthly");
      await button(page, "Predict").click();
      assert.equal(await card(page, "Answer").locator("output").innerText(), `流失${MARKUP}`);
      const command = await card(page, "With curl").locator("pre").textContent();
      const reply = execSync(command, { stdio: "pipe", env: { PATH: process.env.PATH } });
      assert.deepEqual(JSON.parse(reply).predictions, [`流失${MARKUP}`]);
    },
  );
}

consoleTest(
  "the keyboard alone gets from the sample to a prediction",
  {},
  async ({ page, visit }) => {
    async function tabTo(control) {
      await control.waitFor();
      await settled(page);
      for (
        let presses = 0;
        !(await control.evaluate((it) => it.matches(":focus-visible")));
        presses++
      ) {
        assert.ok(presses < 40, `Tab does not reach ${control}`);
        await page.keyboard.press("Tab");
      }
    }
    async function activate(role, name) {
      await tabTo(page.getByRole(role, { name, exact: true }));
      await page.keyboard.press("Enter");
    }
    await visit("/");
    await activate("button", "Use customers");
    await activate("link", "Predict this: churned");
    await tabTo(page.getByLabel("Algorithm"));
    await page.keyboard.type("Log");
    await activate("button", "Train");
    await heading(page, "customers-churned").waitFor();
    await activate("link", "Try it");
    await activate("button", "Predict");
    assert.match(await card(page, "Answer").locator("output").innerText(), /^(yes|no)$/);
  },
);

consoleTest(
  "the policy stops markup and scripts that are not ours",
  { refusals: ["Trusted", "Content Security Policy", "Content-Security-Policy"] },
  async ({ page, visit }) => {
    await visit("/");
    await assert.rejects(
      page.evaluate((markup) => document.write(markup), MARKUP),
      /TrustedHTML|Sink type mismatch/,
    );
    const blocked = await page.evaluate(
      () =>
        new Promise((resolve) => {
          document.onsecuritypolicyviolation = (event) => resolve(event.effectiveDirective);
          document.head.append(
            Object.assign(document.createElement("style"), { textContent: "*{}" }),
          );
        }),
    );
    assert.equal(blocked, "style-src-elem");
  },
);
