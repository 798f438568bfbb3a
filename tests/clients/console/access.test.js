// Tokens, TLS and a proxy's path.

import assert from "node:assert/strict";
import { exec, execSync } from "node:child_process";
import { once } from "node:events";
import { request } from "node:http";
import { createServer } from "node:https";
import { test } from "node:test";
import { promisify } from "node:util";
import { button, card, openPage } from "../support/browser.js";
import { startDaemon } from "../support/daemon.js";
import { browser, consoleTest, follow, train } from "./fixture.js";

const [reader, admin] = ["r-0123456789abcdef", "a-0123456789abcdef"];
const tokens = `read ${reader}\nadmin ${admin}\n`;
const PREFIX = "/ml/fitd";

async function give(page, token) {
  await page.getByLabel("Token", { exact: true }).fill(token);
  await page.keyboard.press("Enter");
}

consoleTest(
  "a token file's line is taken, and a mistyped token replaces nothing",
  { tokens, refusals: ["401", "403"] },
  async ({ page, daemon }) => {
    const dialog = page.getByRole("dialog");
    await page.goto(daemon.url);
    await give(page, `read ${reader} name=zoë # for looking`);
    await button(page, "Use customers").click();
    await give(page, admin.slice(0, -1));
    await dialog.getByText("The token is not one of this server's.", { exact: true }).waitFor();
    await give(page, "令牌");
    await dialog.getByText(/only ASCII/).waitFor();
    await button(dialog, "Cancel").click();
    await follow(page, "Models");
    await page.getByText("No model has been trained yet").waitFor();
  },
);

// Ends TLS, and serves the daemon under PREFIX and nowhere else.
async function startProxy(t, target) {
  const pem = execSync(
    "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=localhost -keyout -",
    { stdio: "pipe" },
  );
  const server = createServer({ key: pem, cert: pem }, (incoming, reply) => {
    const { url, method, headers } = incoming;
    if (!url.startsWith(`${PREFIX}/`)) return reply.writeHead(404).end();
    const onward = request(target + url.slice(PREFIX.length), { method, headers }, (answer) =>
      answer.pipe(reply.writeHead(answer.statusCode, answer.headers)),
    );
    incoming.pipe(onward.on("error", () => reply.destroy()));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close().closeAllConnections());
  return `https://127.0.0.1:${server.address().port}`;
}

test("the console works through TLS, under a proxy's path", async (t) => {
  const daemon = await startDaemon({ tokens });
  t.after(daemon.stop);
  const origin = await startProxy(t, daemon.url);
  const { page, faults } = await openPage(browser, [origin], { ignoreHTTPSErrors: true });
  await page.goto(`${origin}${PREFIX}/`);
  await give(page, `Authorization: Bearer ${admin}`);
  await button(page, "Use customers").click();
  await follow(page, "Predict this: churned");
  await page.getByLabel("Algorithm").selectOption("naive_bayes");
  await train(page, "customers-churned");
  await follow(page, "Try it");
  await button(page, "Predict").click();
  await card(page, "Answer").locator("output").waitFor();

  const command = await card(page, "With curl").locator("pre").textContent();
  assert.ok(command.includes(`${origin}${PREFIX}/v1/models/customers-churned/predict`), command);
  const env = { PATH: process.env.PATH, TOKEN: admin };
  const { stdout } = await promisify(exec)(`${command} --insecure`, { env });
  assert.match(JSON.parse(stdout).predictions[0], /^(yes|no)$/);
  await page.context().close();
  assert.deepEqual(
    faults.filter((fault) => !fault.includes("401")),
    [],
  );
});
