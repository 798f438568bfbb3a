// Reads a data set again with other options: from its file, or failing that from its stored rows.

import { send } from "../lib/api.js";
import { button } from "../lib/dom.js";
import { chooseFile, remedyButtons, reveal, sendTable, withRemedy } from "../lib/files.js";
import { path } from "../lib/links.js";
import { errorState } from "../lib/states.js";
import { isStale, sourceOf, storeFile, upload } from "../lib/uploads.js";
import { refresh } from "../lib/visit.js";

/** @import { Content, Profile, Remedy, Values, Warning } from "../lib/types.js" */
/** @typedef {{ profile: Profile, tag: string, outlet: HTMLElement }} Shown the data set on screen */

/**
 * @param {Values} options
 * @returns {boolean} whether they are about more than the values that are stored
 */
function needsFile(options) {
  return Object.keys(options).some((name) => name !== "types" && name !== "missing");
}

/**
 * @param {Profile} profile
 * @param {Warning} warning
 * @param {Remedy} remedy
 * @returns {boolean} as needsFile, or whether it asks for a spelling that the first reading dropped
 */
export function remedyNeedsFile({ columns }, { code }, { options }) {
  const types = new Map(Object.entries(options.types ?? {}));
  return (
    needsFile(options) ||
    code === "categories_differ_in_case" ||
    columns.some(({ name, type }) => types.get(name) === "category" && type !== "category")
  );
}

/**
 * @param {unknown} error
 * @param {Content} [action]
 * @returns {HTMLElement}
 */
export function staleNotice(error, action) {
  return errorState(error, button("Show it as it is now", refresh), action);
}

/**
 * @param {Shown} shown
 * @param {Values} options
 * @returns {Promise<void>}
 */
async function readStoredRows(shown, options) {
  const { profile, tag, outlet } = shown;
  outlet.ariaBusy = "true";
  outlet.replaceChildren();
  try {
    const headers = { "If-Match": tag };
    await send("PATCH", path`/v1/datasets/${profile.name}`, { query: options, headers });
    if (outlet.isConnected) refresh();
  } catch (error) {
    const remedies = remedyButtons(error, (remedy) =>
      readStoredRows(shown, withRemedy(options, remedy.options)),
    );
    outlet.replaceChildren(isStale(error) ? staleNotice(error) : errorState(error, remedies));
    reveal(outlet, profile.name);
  }
  outlet.ariaBusy = null;
}

/**
 * If the file is needed and this tab does not have it, the user is asked for one. That becomes a
 * new data set, since it may not hold all that the old one does.
 * @param {Shown} shown
 * @param {Values} options
 * @param {boolean} [isFileNeeded]
 * @returns {Promise<void>}
 */
export async function readAgain(shown, options, isFileNeeded = false) {
  const { profile, tag, outlet } = shown;
  if (outlet.ariaBusy || outlet.querySelector("progress")) return;
  const source = sourceOf(profile.name, tag);
  if (source) {
    return sendTable(outlet, source.file, options, async (transfer) => {
      try {
        await storeFile(profile.name, transfer, { "If-Match": tag }, source.sheets);
      } catch (error) {
        if (!isStale(error)) throw error;
        const copy = () => upload(outlet, [transfer.file], { name: profile.name, options });
        return staleNotice(error, button("Store the file as a new data set", copy));
      }
      if (outlet.isConnected) refresh();
      return null;
    });
  }
  if (!isFileNeeded && !needsFile(options)) return readStoredRows(shown, options);
  const file = await chooseFile();
  if (file) await upload(outlet, [file], { name: profile.name, options });
}
