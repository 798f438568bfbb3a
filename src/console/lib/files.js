// Files, from and to the user's machine.

import { ApiError, get } from "./api.js";
import { button, form, h, nodes } from "./dom.js";
import { encodingChooser } from "./encodings.js";
import { paramFields } from "./fields.js";
import { percent } from "./format.js";
import { folded } from "./layout.js";
import { plain } from "./messages.js";
import { actionRow, errorState, panel } from "./states.js";

/** @import { Catalogue, Content, Remedy, Values } from "./types.js" */

/**
 * @param {boolean} multiple
 * @returns {Promise<File[]>}
 */
function chooseFiles(multiple) {
  const input = h("input", { type: "file", multiple });
  return new Promise((resolve) => {
    input.onchange = input.oncancel = () => resolve([...(input.files ?? [])]);
    input.click();
  });
}

/** @returns {Promise<File | undefined>} */
export async function chooseFile() {
  return (await chooseFiles(false))[0];
}

/**
 * @param {string} invitation
 * @param {string} note
 * @param {(file: File, index: number, files: File[]) => unknown} take called for each file
 * @returns {HTMLElement}
 */
export function dropZone(invitation, note, take) {
  const choose = async () => (await chooseFiles(true)).forEach(take);
  const zone = h(
    "div",
    { class: "drop-zone" },
    h("strong", {}, invitation),
    h("p", { class: "muted" }, note),
    button("Choose a file", choose, { class: "primary" }),
  );
  zone.ondragover = () => zone.classList.add("over");
  zone.ondragleave = () => zone.classList.remove("over");
  zone.ondrop = (event) => {
    zone.classList.remove("over");
    [...(event.dataTransfer?.files ?? [])].forEach(take);
  };
  return zone;
}

/**
 * @param {Blob} blob
 * @param {string} name
 */
export function download(blob, name) {
  const href = URL.createObjectURL(blob);
  h("a", { href, download: name }).click();
  URL.revokeObjectURL(href);
}

/**
 * @param {unknown} value a list, perhaps as it is typed: "a,b"
 * @returns {string[]}
 */
function asList(value) {
  if (typeof value === "string") return value.split(",").map((item) => item.trim());
  return Array.isArray(value) ? value : [];
}

/**
 * @param {unknown} types perhaps as they are typed: "zip:category,notes:text"
 * @returns {unknown} as an object
 */
function asTypes(types) {
  if (types?.constructor === Object) return types;
  const pairs = asList(types).map((entry) => entry.split(/:(?=[^:]*$)/));
  return Object.fromEntries(pairs.map(([column, type = ""]) => [column, type]));
}

/**
 * @param {Values} options that were sent
 * @param {Values} remedy
 * @returns {Values} with the remedy's lists joined on, its objects merged and the rest replaced
 */
export function withRemedy(options, remedy) {
  const merged = Object.entries(remedy).map(([name, value]) => {
    const old = name === "types" ? asTypes(options[name]) : options[name];
    if (Array.isArray(value)) return [name, [...new Set([...asList(old), ...value])]];
    const bothObjects = [old, value].every((item) => item?.constructor === Object);
    return [name, bothObjects ? { ...Object(old), ...Object(value) } : value];
  });
  return { ...options, ...Object.fromEntries(merged) };
}

/**
 * Every option for reading a table, folded away.
 * @param {Values} options
 * @param {(options: Values) => unknown} readAgain
 * @returns {{ element: HTMLElement, read: () => Values }} `read` includes what has just been typed
 */
export function readingOptions(options, readAgain) {
  let read = () => options;
  const view = async () => {
    /** @type {Catalogue} */
    const { reading } = await get("/v1/algorithms");
    const fields = paramFields(reading, options);
    read = fields.read;
    return form(() => readAgain(read()), fields.element, actionRow(h("button", {}, "Read again")));
  };
  return { element: folded("Reading options", panel(view)), read: () => read() };
}

/**
 * @param {unknown} error
 * @param {(remedy: Remedy) => unknown} follow
 * @returns {HTMLElement[]}
 */
export function remedyButtons(error, follow) {
  const remedies = error instanceof ApiError ? error.remedies : [];
  return remedies.map((remedy) => button(remedy.label, () => follow(remedy)));
}

/**
 * Brings a failure into view, above the present page if its own has been left.
 * @param {HTMLElement} failure
 * @param {string} subject
 */
export function reveal(failure, subject) {
  if (!failure.isConnected) {
    const aside = h("aside", { class: "left-behind stack", "aria-label": subject }, failure);
    aside.append(...nodes(actionRow(button("Dismiss", () => aside.remove()))));
    document.querySelector("main")?.before(aside);
  }
  failure.scrollIntoView({ block: "nearest" });
}

/**
 * A browser will not read a file that has changed since it was chosen, and reports that as a fault
 * of the network.
 * @param {File} file
 * @returns {Promise<boolean>}
 */
function isReadable(file) {
  return file
    .slice(0, 1)
    .arrayBuffer()
    .then(
      () => true,
      () => false,
    );
}

/**
 * @param {unknown} error
 * @param {File} file
 * @param {Values} options
 * @param {(file: File, options: Values) => unknown} again
 * @returns {Promise<Content>} why the file was not read, and the ways to settle that
 */
async function failureView(error, file, options, again) {
  if (!(error instanceof ApiError)) {
    const retry = button("Try again", () => again(file, options));
    if (await isReadable(file)) return errorState(error, retry);
    const choose = async () => {
      const chosen = await chooseFile();
      if (chosen) again(chosen, options);
    };
    const message = "This file has been changed, moved or deleted since you chose it.";
    return errorState(message, button("Choose it again", choose));
  }
  const fields = readingOptions(options, (next) => again(file, next));
  /** @param {Remedy} remedy */
  const follow = (remedy) => again(file, withRemedy(fields.read(), remedy.options));
  const isUndecoded = error.remedies.some((remedy) => remedy.options.charset);
  return [
    isUndecoded
      ? [
          errorState(plain(error.message, error.remedies)),
          encodingChooser(file, error.remedies, follow),
        ]
      : errorState(error, remedyButtons(error, follow)),
    fields.element,
  ];
}

/**
 * @callback Transfer
 * @param {{ file: File, query: Values, signal: AbortSignal, onProgress: (share: number) => void }} options
 * @returns {Promise<Content>} what to show once it is done
 */

/**
 * Sends a table, showing in `outlet` its progress and, if it is refused, the ways to settle that.
 * Tables that are sent together are shown together.
 * @param {HTMLElement} outlet
 * @param {File} file
 * @param {Values} options for reading it
 * @param {Transfer} transfer
 * @returns {Promise<void>}
 */
export async function sendTable(outlet, file, options, transfer) {
  const stop = new AbortController();
  const bar = h("progress", { value: 0, "aria-label": "Upload" });
  const status = h("span", { role: "status" }, `Sending ${file.name}`);
  const cancel = button("Cancel", () => stop.abort());
  const slot = h("div", { class: "stack" }, h("div", { class: "transfer" }, status, bar, cancel));
  if (!outlet.querySelector("progress")) outlet.replaceChildren();
  outlet.append(slot);
  slot.scrollIntoView({ block: "nearest" });

  /** @param {number} share */
  const onProgress = (share) => {
    bar.value = share || 0;
    status.textContent = `Sending ${file.name}: ${percent(bar.value)}`;
    if (share < 1) return;
    bar.removeAttribute("value");
    status.textContent = `Reading ${file.name}`;
    cancel.remove(); // the daemon has it all, and will go on
  };
  try {
    const content = await transfer({ file, query: options, signal: stop.signal, onProgress });
    slot.replaceChildren(...nodes(content));
  } catch (error) {
    if (stop.signal.aborted) return slot.remove();
    const view = await failureView(error, file, options, (nextFile, next) =>
      sendTable(slot, nextFile, next, transfer),
    );
    slot.replaceChildren(h("div", { class: "card" }, h("strong", {}, file.name), view));
  }
  if (slot.querySelector("[role=alert]")) reveal(slot, file.name);
}
