// Stores files as data sets, and remembers them so that they can be read again with other options.
// Every write is conditional, so none replaces rows that the user has not seen.

import { ApiError, namesOf, send } from "./api.js";
import { ask } from "./dialog.js";
import { h } from "./dom.js";
import { field, nameInput } from "./fields.js";
import { sendTable } from "./files.js";
import { go, link, path } from "./links.js";

/** @import { Transfer } from "./files.js" */
/** @import { Profile, Values } from "./types.js" */

/**
 * @typedef {object} Source the file that a data set was read from
 * @property {File} file
 * @property {Values} options
 * @property {string} tag that the data set had then
 * @property {[value: string, label: string][]} sheets of a workbook that has several
 */

/** @type {Map<string, Source>} */
const sources = new Map();

/**
 * @param {string} text
 * @returns {string}
 */
function unaccented(text) {
  return text.normalize("NFD").replace(/\p{Mark}/gu, "");
}

/**
 * @param {string} text
 * @returns {string} the nearest that a name may be, with room left for a suffix; perhaps empty
 */
export function asName(text) {
  return unaccented(text)
    .replace(/[^\w.-]+/g, "-")
    .slice(0, 56)
    .replace(/^[._-]+|[._-]+$/g, "");
}

/**
 * @param {string} stem
 * @param {string[]} taken
 * @returns {string} the stem, with a number after it if it is taken
 */
export function freeName(stem, taken) {
  let name = stem;
  for (let copy = 2; taken.includes(name); copy++) name = `${stem.slice(0, 58)}-${copy}`;
  return name;
}

/**
 * @param {File} file
 * @returns {Promise<string | undefined>} its own name, or the user's if a name cannot spell that
 */
async function nameFor(file) {
  const stem = file.name.replace(/(\.\w+)?(\.gz)?$/i, "");
  if (asName(stem) && !/(?![a-z])\p{Letter}/iu.test(unaccented(stem))) return asName(stem);
  const input = nameInput(asName(stem));
  input.required = true;
  const help = "A name may have only the letters A to Z, digits, dots, dashes and underscores.";
  const question = field(`Name for ${file.name}`, input, help);
  return (await ask("Name the data set", { label: "Upload" }, question)) ? input.value : undefined;
}

/**
 * @param {XMLHttpRequest} reply
 * @returns {string} its entity tag, without the mark that a compressing proxy adds
 */
export function tagOf(reply) {
  return reply.getResponseHeader("ETag")?.replace(/^W\//, "") ?? "";
}

/**
 * @param {unknown} error
 * @returns {boolean} whether the data set was not as the request required
 */
export function isStale(error) {
  return error instanceof ApiError && error.code === "precondition_failed";
}

/**
 * @param {Profile} profile
 * @returns {Source["sheets"]} with no value for the one that is read by default
 */
function sheetsOf({ warnings }) {
  const warning = warnings.find(({ code }) => code === "sheet_assumed");
  if (!warning) return [];
  const others = (warning.remedies ?? []).map(({ options }) => String(options.sheet));
  const first = /"(.*?)" was read/.exec(warning.message)?.[1] ?? "The first";
  return [["", first], ...others.map((name) => /** @type {[string, string]} */ ([name, name]))];
}

/**
 * @param {string} name
 * @param {Parameters<Transfer>[0]} transfer
 * @param {Record<string, string>} condition
 * @param {Source["sheets"]} [known]
 * @returns {Promise<void>}
 */
export async function storeFile(name, transfer, condition, known = []) {
  const reply = await send("PUT", path`/v1/datasets/${name}`, { ...transfer, headers: condition });
  const sheets = known.length > 0 ? known : sheetsOf(JSON.parse(await reply.response.text()));
  sources.set(name, { file: transfer.file, options: transfer.query, tag: tagOf(reply), sheets });
}

/**
 * @param {string} stem
 * @param {Parameters<Transfer>[0]} transfer
 * @returns {Promise<string>} the name of the new data set
 */
async function storeAsNew(stem, transfer) {
  const taken = await namesOf("datasets");
  for (;;) {
    const name = freeName(stem, taken);
    try {
      await storeFile(name, transfer, { "If-None-Match": "*" });
      return name;
    } catch (error) {
      if (!isStale(error)) throw error;
      taken.push(name);
    }
  }
}

/**
 * Stores each file as a new data set. If there is only one, that is then opened.
 * @param {HTMLElement} outlet for their progress and errors
 * @param {File[]} files
 * @param {{ name?: string, options?: Values, onStored?: () => unknown }} [settings]
 * @returns {Promise<void>}
 */
export async function upload(outlet, files, { name, options = {}, onStored } = {}) {
  /** @type {[File, string][]} */
  const named = [];
  for (const file of files) {
    const stem = name || (await nameFor(file));
    if (stem) named.push([file, stem]);
  }
  const uploads = named.map(([file, stem]) =>
    sendTable(outlet, file, options, async (transfer) => {
      const stored = await storeAsNew(stem, transfer);
      const address = path`#/data/${stored}`;
      if (outlet.isConnected && named.length === 1) go(address);
      else onStored?.();
      const words = h("p", {}, `${file.name} is stored as `, link(stored, address), ".");
      return h("div", { class: "notice good", role: "status" }, words);
    }),
  );
  await Promise.all(uploads);
}

/**
 * @param {string} name
 * @param {string} tag
 * @returns {Source | undefined} if this tab has the file, and the data set holds just its rows
 */
export function sourceOf(name, tag) {
  const source = sources.get(name);
  return source?.tag === tag ? source : undefined;
}
