// Shows the page that the address names.

import { address } from "./lib/address.js";
import { isNotFound } from "./lib/api.js";
import { h } from "./lib/dom.js";
import { link } from "./lib/links.js";
import { plain } from "./lib/messages.js";
import { emptyState, fill } from "./lib/states.js";
import { watchToken, forgetToken } from "./lib/token.js";
import { beginVisit } from "./lib/visit.js";
import { datasetPage } from "./pages/dataset.js";
import { datasetsPage } from "./pages/datasets.js";
import { importPage } from "./pages/import.js";
import { jobPage } from "./pages/job.js";
import { modelPage } from "./pages/model.js";
import { modelsPage } from "./pages/models.js";
import { monitorPage } from "./pages/monitor.js";
import { callPage, referencePage } from "./pages/reference.js";
import { trainPage } from "./pages/train.js";
import { tryPage } from "./pages/try.js";
import { versionsPage } from "./pages/versions.js";

/** @import { Content, Page } from "./lib/types.js" */

/** @type {{ path: RegExp, section: string, page: Page }[]} */
const routes = [
  { path: /^\/?(?:data)?$/, section: "data", page: datasetsPage },
  { path: /^\/data\/([^/]+)$/, section: "data", page: datasetPage },
  { path: /^\/train$/, section: "train", page: trainPage },
  { path: /^\/jobs\/([^/]+)$/, section: "train", page: jobPage },
  { path: /^\/import$/, section: "models", page: importPage },
  { path: /^\/models$/, section: "models", page: modelsPage },
  { path: /^\/models\/([^/]+)$/, section: "models", page: modelPage },
  { path: /^\/models\/([^/]+)\/try$/, section: "models", page: tryPage },
  { path: /^\/models\/([^/]+)\/monitor$/, section: "models", page: monitorPage },
  { path: /^\/models\/([^/]+)\/versions$/, section: "models", page: versionsPage },
  { path: /^\/api$/, section: "api", page: referencePage },
  { path: /^\/api\/([^/]+)$/, section: "api", page: callPage },
];

/**
 * @param {string} reason
 * @param {string} section
 * @returns {Content}
 */
function missingPage(reason, section) {
  const way =
    section === "data" ? link("See the data", "#/data") : link("See the models", "#/models");
  return [h("h1", {}, "Not found"), emptyState(plain(reason), way)];
}

const main = /** @type {HTMLElement} */ (document.getElementById("page"));

/** @returns {Promise<Content>} */
async function visitPage() {
  const signal = beginVisit();
  const { path, query } = address();
  const route = routes.find((candidate) => candidate.path.test(path));
  for (const item of document.querySelectorAll(".top nav a")) {
    item.ariaCurrent = item.getAttribute("href") === `#/${route?.section}` ? "page" : null;
  }
  if (!route) return missingPage("the console has no page at this address", "data");
  const name = decodeURIComponent(route.path.exec(path)?.[1] ?? "");
  return route.page({ name, query, signal }).catch((error) => {
    if (!isNotFound(error)) throw error;
    return missingPage(error.message, route.section);
  });
}

async function show() {
  await fill(main, visitPage);
  if (main.ariaBusy) return; // a later visit has begun
  const heading = main.querySelector("h1");
  document.title = heading ? `${heading.textContent} · fitd` : "fitd";
  // The keyboard and screen readers carry on from the top of the new page.
  heading?.setAttribute("tabindex", "-1");
  heading?.focus({ preventScroll: true });
}

const signOut = /** @type {HTMLElement} */ (document.getElementById("sign-out"));
watchToken((held) => (signOut.hidden = !held));
signOut.addEventListener("click", () => {
  forgetToken();
  show();
});

// A file that misses the drop zone would otherwise replace the console.
for (const type of ["dragover", "drop"]) {
  addEventListener(type, (event) => {
    if (/** @type {DragEvent} */ (event).dataTransfer?.types.includes("Files")) {
      event.preventDefault();
    }
  });
}
addEventListener("hashchange", show);
addEventListener("refresh", () => fill(main, visitPage, { keep: true }));
show();
