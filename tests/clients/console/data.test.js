// Data sets and the training form: nothing is lost or replaced unasked.

import assert from "node:assert/strict";
import { mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { button, card, cellsOf, heading, settled } from "../support/browser.js";
import { chooseFile, consoleTest, customers, follow, store, train, upload } from "./fixture.js";

const amounts = Array.from({ length: 12 }, (_, row) => `${row % 3},${row % 3 ? row : "none"}`);
const sales = `floor,amount\n${amounts.join("\n")}\n`;

const profileOf = (daemon, name) => daemon.call("GET", `/v1/datasets/${name}`);
const typesOf = async (daemon, name) =>
  (await profileOf(daemon, name)).columns.map(({ type }) => type);
const rowsOf = async (daemon, name) => (await daemon.call("GET", `/v1/datasets/${name}/rows`)).rows;

// Does something that ends with the page drawn again.
async function redrawn(page, act) {
  const old = await page.getByRole("heading", { level: 1 }).elementHandle();
  await act();
  await old.waitForElementState("hidden");
  await settled(page);
}

async function choose(page, files) {
  const chooser = page.waitForEvent("filechooser");
  await button(page, "Choose a file").click();
  await (await chooser).setFiles(files);
}

const csv = (name, text) => ({ name, mimeType: "text/csv", buffer: Buffer.from(text) });

consoleTest(
  "typed options and rows added elsewhere survive a remedy",
  { refusals: ["412"] },
  async ({ page, daemon, visit }) => {
    await visit("/");
    await upload(page, "sales.csv", sales);
    await heading(page, "sales").waitFor();
    await page.getByText("Reading options", { exact: true }).click();
    await page.getByLabel("types", { exact: true }).fill("floor:category");
    await redrawn(page, () => button(page, "Keep as a category").click());
    assert.deepEqual(await typesOf(daemon, "sales"), ["category", "category"]);

    await follow(page, "Data");
    await upload(page, "sales.csv", sales);
    await heading(page, "sales-2").waitFor();
    await page.getByText("Reading options", { exact: true }).click();
    await page.getByLabel("missing", { exact: true }).fill("floor:2");
    await daemon.call("POST", "/v1/datasets/sales-2/rows", "floor,amount\n1,99\n");
    await button(page, "Treat it as missing").click();
    await page.getByRole("alert").getByText("has changed").waitFor();
    assert.equal((await profileOf(daemon, "sales-2")).rows, 13);
    await button(page, "Store the file as a new data set").click();
    await heading(page, "sales-2-2").waitFor();
    const { columns } = await profileOf(daemon, "sales-2-2");
    assert.deepEqual([columns[0].missing, columns[1].missing], [4, 4]);

    // The file is now out of date, so the stored rows are read again.
    await page.goBack();
    await heading(page, "sales-2").waitFor();
    await redrawn(page, () => button(page, "Treat it as missing").click());
    assert.deepEqual((await rowsOf(daemon, "sales-2")).at(-1), [1, 99]);

    await daemon.call("POST", "/v1/datasets/sales-2/rows", "floor,amount\n1,98\n");
    await button(page, "Delete").click();
    await button(page.getByRole("dialog"), "Delete").click();
    await button(page, "Show it as it is now").click();
    await page.getByText("14 rows").waitFor();
  },
);

consoleTest(
  "every file is kept, and a failure is shown on any page",
  { refusals: ["412", "422"] },
  async ({ page, daemon, visit }) => {
    await visit("/");
    await choose(page, [csv("a.csv", "x\n1\n"), csv("a.tsv", "x\n2\n"), csv("売上.csv", "x\n3\n")]);
    await page.getByLabel("Name for 売上.csv").fill("uriage");
    await page.keyboard.press("Enter");
    await page.getByText("is stored as").nth(2).waitFor();
    await card(page, "Stored data sets").locator("tbody tr").nth(2).waitFor();
    const stored = await Promise.all(["a", "a-2", "uriage"].map((name) => rowsOf(daemon, name)));
    assert.deepEqual(stored.flat(2).sort(), [1, 2, 3]);

    const held = new Promise((resolve) => page.route("**/datasets/days", resolve, { times: 1 }));
    await page.getByLabel("Name of the data set").fill("days");
    await upload(page, "b.csv", "day,n\n01/02/2024,1\n03/04/2024,2\n");
    const route = await held;
    await follow(page, "Models");
    await heading(page, "Models").waitFor();
    await route.continue();
    const alert = page.getByRole("complementary", { name: "b.csv" }).getByRole("alert");
    assert.match(await alert.locator("p").innerText(), /the day or the month first\.$/);
    await button(alert, "Day first").click();
    await page.getByText("b.csv is stored as days").waitFor();
  },
);

consoleTest(
  "an encoding is chosen by its text, and a file that is gone is asked for",
  { refusals: ["422", "ERR_"] },
  async ({ page, visit }) => {
    const folder = await mkdtemp(join(tmpdir(), "fitd-console-"));
    const shiftJis = Buffer.from("city,n\n\x93\x8c\x8b\x9e,1\n", "latin1");
    await writeFile(join(folder, "cities.csv"), shiftJis);
    await visit("/");
    await choose(page, join(folder, "cities.csv"));
    const right = page.getByRole("listitem").filter({ hasText: "東京,1" }).getByRole("button");
    await right.waitFor();
    await rm(folder, { recursive: true });
    await right.click();
    await page.getByRole("alert").getByText("changed, moved or deleted").waitFor();
    await chooseFile(page, button(page, "Choose it again"), "cities.csv", shiftJis);
    assert.deepEqual(await cellsOf(card(page, "Rows")), [["東京", "1"]]);
  },
);

consoleTest(
  "a stored data set is retyped, added to, seen whole and downloaded",
  { refusals: ["422"] },
  async ({ page, daemon, visit }) => {
    await daemon.call("PUT", "/v1/datasets/sales", sales);
    await visit("/data/sales");
    await redrawn(page, () => page.getByLabel("Type of floor").selectOption("category"));
    await page.getByLabel("Type of amount").selectOption("number");
    await button(page.getByRole("dialog"), "Change the type").click();
    await redrawn(page, () => button(page.getByRole("alert"), "Treat it as missing").click());
    assert.deepEqual(await typesOf(daemon, "sales"), ["category", "number"]);

    await chooseFile(page, button(page, "Add rows"), "more.csv", "amount,floor\n5,一\n");
    await page.getByText("more.csv added 1 row.").waitFor();
    const saved = page.waitForEvent("download");
    await button(page, "Download").click();
    assert.equal(
      await readFile(await (await saved).path(), "utf8"),
      `\uFEFF${sales.replaceAll("none", "")}一,5\n`,
    );

    const unsure = sales.replace("floor,amount", "a,b,c,d").replace(/^\d,(.*)/gm, "$1,$1,$1,$1");
    await daemon.call("PUT", "/v1/datasets/unsure", unsure);
    await visit("/data/unsure");
    await redrawn(page, () => button(page, "Treat it as missing, in all 4").click());
    assert.deepEqual(await typesOf(daemon, "unsure"), Array(4).fill("number"));

    const wide = Object.fromEntries(Array.from({ length: 62 }, (_, at) => [`c${at}`, at]));
    await daemon.call("PUT", "/v1/datasets/wide", [wide]);
    await visit("/data/wide");
    await page.getByLabel("Columns shown").selectOption("61–62: c60 to c61");
    assert.deepEqual(await cellsOf(card(page, "Rows")), [["60", "61"]]);
  },
);

consoleTest(
  "the form keeps a typed name, and says what will go live",
  { refusals: ["422"] },
  async ({ page, daemon, visit }) => {
    const keeping = card(page, "Where to keep it");
    const name = page.getByLabel("Model name");
    await daemon.call("PUT", "/v1/datasets/a", customers);
    await daemon.call("PUT", "/v1/datasets/b", customers);
    await store(daemon, "b-churned", { dataset: "b", target: "churned", algorithm: "naive_bayes" });
    await visit("/train?algorithm=naive_bayes");
    await name.fill("mine");
    await redrawn(page, () => page.getByLabel("Data set").selectOption("b"));
    await page.getByLabel("Column to predict").selectOption("churned");
    assert.equal(await name.inputValue(), "mine");
    await keeping.getByText("a new model. It will go live").waitFor();
    await name.clear();
    assert.equal(await name.getAttribute("placeholder"), "b-churned-2");

    await name.fill("b-churned");
    await keeping.getByText("It will go live in place of version 1").waitFor();
    await page.getByLabel("Go live").selectOption("No");
    await keeping.getByText("It will not go live").waitFor();
    await button(page, "Train").click();
    await page.waitForURL(/jobs|models/);
    assert.equal((await daemon.call("GET", "/v1/jobs/2?wait=60")).promoted, false);

    await daemon.call("PUT", "/v1/datasets/units", "m,mm\n1,4000\n2,1000\n3,2000\n4,9000\n");
    for (const [goal, model] of [
      ["Reduce the columns", "units-components"],
      ["Find groups", "units-clusters"],
    ]) {
      await visit("/train?dataset=units");
      await page.getByRole("radio", { name: goal }).check();
      await train(page, model);
      assert.equal((await daemon.call("GET", `/v1/models/${model}`)).scale, true);
    }
  },
);
