// Drives an unpatched Firefox, over WebDriver BiDi.

import { mkdtempSync, readdirSync, renameSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { firefox } from "playwright-core";

// Playwright drops BiDi's event for the download of a blob, so this raises it from the saved file.
function reportDownloads(browser, folder, downloads) {
  const names = readdirSync(downloads);
  if (names.some((name) => name.endsWith(".part"))) return;
  for (const name of names.filter((name) => statSync(join(downloads, name)).size > 0)) {
    const path = join(mkdtempSync(join(folder, "saved-")), name);
    renameSync(join(downloads, name), path);
    const download = { suggestedFilename: () => name, path: async () => path };
    for (const page of browser.contexts().flatMap((context) => context.pages())) {
      page.emit("download", download);
    }
  }
}

export async function startFirefox(executablePath) {
  const folder = mkdtempSync(join(tmpdir(), "fitd-firefox-"));
  const downloads = mkdtempSync(join(folder, "downloads-"));
  const browser = await firefox.launch({
    channel: "moz-firefox",
    executablePath,
    firefoxUserPrefs: { "browser.download.folderList": 2, "browser.download.dir": downloads },
  });
  const timer = setInterval(reportDownloads, 100, browser, folder, downloads);
  browser.on("disconnected", () => {
    clearInterval(timer);
    rmSync(folder, { recursive: true });
  });
  return browser;
}
