// Scores a whole file, and says whether its rows look like those that the model learnt from.

import { kept } from "../lib/address.js";
import { call, send } from "../lib/api.js";
import { button, h } from "../lib/dom.js";
import { download, dropZone, sendTable } from "../lib/files.js";
import { card } from "../lib/layout.js";
import { path, refOf } from "../lib/links.js";
import { lastingOutlet } from "../lib/outlets.js";
import { actionRow, panel, warningList } from "../lib/states.js";
import { driftView } from "../pictures/drift.js";

/** @import { Model, Values } from "../lib/types.js" */

/**
 * @param {string} ref of the version that scored the file
 * @param {{ file: File, query: Values }} table
 * @returns {HTMLElement}
 */
function fileDrift(ref, { file, query }) {
  return panel(async () => [
    h("h3", {}, "Does this file look like the training rows?"),
    driftView(await call("POST", path`/v1/models/${ref}/drift`, { file, query }), "this file's"),
  ]);
}

/**
 * @param {Model} model
 * @param {string} ref as the address has it, so that a bare name means whichever version is live
 * @param {string} verb
 * @param {() => Promise<unknown>} catchUp redraws the page if the live version has changed
 * @returns {HTMLElement}
 */
export function scoringCard({ name, imported_from: library }, ref, verb, catchUp) {
  const outlet = lastingOutlet(`scoring ${ref}`);
  const record = kept("record", h("input", { type: "checkbox" }));
  /** @param {File} file */
  const score = (file) =>
    sendTable(outlet, file, {}, async (transfer) => {
      const query = { ...transfer.query, keep: "*", dialect: "input", record: record.checked };
      await catchUp();
      const request = await send("POST", path`/v1/models/${ref}/${verb}`, {
        ...transfer,
        query,
        accept: "text/csv",
      });
      const version = Number(request.getResponseHeader("Fitd-Version"));
      const saved = `${file.name.replace(/(\.\w+)?(\.gz)?$/i, "")}-scored-${name}-v${version}.csv`;
      // Without a byte order mark, Excel would not read the file as UTF-8. Decoding drops any other.
      const scored = new Blob(["\ufeff", await request.response.text()]);
      const save = () => download(scored, saved);
      save();
      return [
        h(
          "div",
          { class: "notice good", role: "status" },
          h("p", {}, `Scored by version ${version}, and saved as ${saved}.`),
          actionRow(button("Download again", save)),
        ),
        warningList(JSON.parse(request.getResponseHeader("Fitd-Warnings") ?? "[]")),
        !library && fileDrift(refOf({ name, version }), transfer),
      ];
    });
  const note = "It needs the model's columns. You get it back with the results added.";
  return card(
    "Score a file",
    null,
    h(
      "label",
      { class: "option" },
      record,
      "These are real cases: count them in the Monitor tab's drift and log",
    ),
    dropZone("Drop a CSV or Excel file here", note, score),
    outlet,
  );
}
