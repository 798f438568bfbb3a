// Drives the system's Chromium, or the one that $CHROMIUM names, or else the Firefox that $FIREFOX names.

import assert from "node:assert/strict";
import { execSync } from "node:child_process";
import { chromium } from "playwright-core";
import { startFirefox } from "./firefox.js";

export function startBrowser() {
  if (process.env.FIREFOX) return startFirefox(process.env.FIREFOX);
  const executablePath = process.env.CHROMIUM ?? execSync("command -v chromium").toString().trim();
  return chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
}

// `faults` gathers console errors, exceptions, script dialogs and requests to any other origin.
export async function openPage(browser, origins, options = {}) {
  const context = await browser.newContext({ viewport: { width: 1280, height: 900 }, ...options });
  if (process.env.FIREFOX) {
    // A driven Firefox cancels each file dialog, sometimes before the test has given it a file.
    await context.addInitScript(() => {
      Object.defineProperty(window.HTMLInputElement.prototype, "oncancel", { set() {} });
    });
  }
  const page = await context.newPage();
  const faults = [];
  page.on("console", (message) => {
    if (["error", "warning"].includes(message.type())) faults.push(message.text());
  });
  page.on("pageerror", (error) => faults.push(error.stack));
  page.on("dialog", (dialog) => {
    faults.push(`a script opened a dialog: ${dialog.message()}`);
    dialog.dismiss();
  });
  page.on("request", (request) => {
    if (!origins.includes(new URL(request.url()).origin)) faults.push(`loaded ${request.url()}`);
  });
  return { page, faults };
}

// Waits until no part of the page is loading.
export function settled(page) {
  return page
    .locator("main[aria-busy], main [aria-busy], main:not(:has(h1, [role=alert]))")
    .first()
    .waitFor({ state: "detached" });
}

export function button(scope, name) {
  return scope.getByRole("button", { name, exact: true });
}

export function card(page, name) {
  return page.getByRole("region", { name, exact: true });
}

export function heading(page, name) {
  return page.getByRole("heading", { level: 1, name, exact: true });
}

// The text of each cell of a table's body, row by row.
export async function cellsOf(scope) {
  await scope.locator("tbody tr").first().waitFor();
  await settled(scope.page());
  return scope
    .locator("tbody tr")
    .evaluateAll((rows) =>
      rows.map((row) => [...row.querySelectorAll("td")].map((cell) => cell.innerText)),
    );
}

export async function assertDrawn(scope) {
  const colours = await scope
    .locator("canvas")
    .first()
    .evaluate((canvas) => {
      const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
      return new Set(new Uint32Array(data.buffer)).size;
    });
  assert.ok(colours > 10, "the chart is blank");
}
