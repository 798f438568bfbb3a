// The loading, empty and error states, which every page and panel shares.

import { ApiError, Unreachable } from "./api.js";
import { button, h, nodes } from "./dom.js";
import { plain } from "./messages.js";
import { pause } from "./visit.js";

/** @import { Content, Remedy, Warning } from "./types.js" */

export const RETRY_SECONDS = 2;

/**
 * @param {string} message
 * @param {Content[]} actions
 * @returns {HTMLElement}
 */
export function emptyState(message, ...actions) {
  return h("div", { class: "empty" }, h("p", {}, message), actionRow(...actions));
}

/**
 * @param {Content[]} actions
 * @returns {Content}
 */
export function actionRow(...actions) {
  return nodes(...actions).length > 0 && h("div", { class: "actions" }, ...actions);
}

/**
 * @param {unknown} error
 * @param {Content[]} actions if there are any, they stand in for the advice of the error's remedies
 * @returns {HTMLElement}
 */
export function errorState(error, ...actions) {
  const message = error instanceof Error ? error.message : String(error);
  const remedies = error instanceof ApiError && nodes(actions).length > 0 ? error.remedies : [];
  return h(
    "div",
    { class: "notice bad", role: "alert" },
    h("p", {}, plain(message, remedies)),
    actionRow(...actions),
  );
}

/**
 * @param {Warning[]} warnings
 * @param {(remedy: Remedy) => unknown} [follow] offers each warning's remedies as buttons
 * @returns {Content}
 */
export function warningList(warnings, follow) {
  const items = warnings.map(({ message, remedies = [] }) =>
    h(
      "li",
      {},
      h("p", {}, plain(message, follow && remedies)),
      follow && actionRow(remedies.map((remedy) => button(remedy.label, () => follow(remedy)))),
    ),
  );
  return items.length > 0 && h("ul", { class: "notice warnings", "aria-label": "Warnings" }, items);
}

/** @type {WeakMap<Element, symbol>} */
const latestFill = new WeakMap();

/**
 * Fills an element with what a view makes, showing meanwhile that it is loading, and afterwards any
 * error. Of several fills of one element, the last to start wins. If the daemon does not answer, the
 * view is tried again until it does.
 * @param {HTMLElement} element
 * @param {() => Promise<Content>} view
 * @param {{ keep?: boolean }} [options] `keep` dims the old content instead of removing it
 * @returns {Promise<void>}
 */
export async function fill(element, view, { keep = false } = {}) {
  const turn = Symbol();
  latestFill.set(element, turn);
  element.ariaBusy = "true";
  if (!keep || !element.hasChildNodes()) {
    element.replaceChildren(h("p", { class: "loading", role: "status" }, "Loading…"));
  }
  /** @type {Content} */
  let content;
  try {
    content = await view();
  } catch (error) {
    content = errorState(
      error,
      button("Try again", () => fill(element, view)),
    );
    if (error instanceof Unreachable) {
      pause(RETRY_SECONDS).then(() => {
        const isShown = element.isConnected && latestFill.get(element) === turn;
        if (isShown) fill(element, view, { keep: true });
      });
    }
  }
  if (latestFill.get(element) !== turn) return;

  // A control that is drawn again keeps the keyboard's focus.
  const focused = element.querySelector("[data-key]:focus")?.getAttribute("data-key");
  element.replaceChildren(...nodes(content));
  element.ariaBusy = null;
  const twin = focused && element.querySelector(`[data-key="${CSS.escape(focused)}"]`);
  if (twin instanceof HTMLElement) twin.focus();
}

/**
 * @param {() => Promise<Content>} view
 * @returns {HTMLElement} an element that fills itself
 */
export function panel(view) {
  const element = h("div", { class: "stack" });
  fill(element, view);
  return element;
}

/**
 * Makes a change, one at a time, and shows in `outlet` why it failed if it does.
 * @param {HTMLElement} outlet
 * @param {() => Promise<unknown>} change
 * @returns {Promise<void>}
 */
export async function attempt(outlet, change) {
  if (outlet.ariaBusy) return;
  outlet.ariaBusy = "true";
  outlet.replaceChildren();
  try {
    await change();
  } catch (error) {
    outlet.replaceChildren(errorState(error));
    outlet.scrollIntoView({ block: "nearest" });
  }
  outlet.ariaBusy = null;
}
