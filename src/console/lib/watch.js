// Keeps a page true to the daemon while it is open, and carries on after a lost connection.

import { Unreachable } from "./api.js";
import { button, h } from "./dom.js";
import { RETRY_SECONDS, errorState, fill } from "./states.js";
import { pause, refresh, visitSignal } from "./visit.js";

/** @import { Content } from "./types.js" */

/**
 * Reads something again and again until the visit ends, and reports each change.
 * @template State
 * @param {State} state as the page now shows it
 * @param {() => Promise<State>} read
 * @param {(state: State) => unknown} changed
 * @param {{ seconds?: number, until?: (state: State) => boolean }} [options]
 * @returns {HTMLElement} to be put on the page. It is hidden, except while the reading fails.
 */
export function watch(state, read, changed, { seconds = 5, until } = {}) {
  const signal = visitSignal();
  const outlet = h("div", { hidden: true });
  const lost = h(
    "p",
    { class: "notice", role: "status" },
    "The server is not answering, so this may be out of date. Trying again…",
  );

  async function follow() {
    while (!until?.(state)) {
      await pause(outlet.hidden ? seconds : RETRY_SECONDS);
      if (signal.aborted) return;
      if (!outlet.isConnected) continue; // the page is still being made
      try {
        const next = await read();
        if (signal.aborted) return;
        outlet.hidden = true;
        outlet.replaceChildren();
        if (JSON.stringify(next) !== JSON.stringify(state)) await changed(next);
        state = next;
      } catch (error) {
        if (!(error instanceof Unreachable)) throw error;
        if (outlet.hidden) outlet.replaceChildren(lost);
        outlet.hidden = false;
      }
    }
  }
  follow().catch((error) => {
    outlet.replaceChildren(errorState(error, button("Try again", refresh)));
    outlet.hidden = false;
  });
  return outlet;
}

/**
 * @template State
 * @param {() => Promise<State>} read
 * @param {(state: State) => Content | Promise<Content>} view
 * @param {{ seconds?: number, until?: (state: State) => boolean }} [options]
 * @returns {Promise<Content>} the view, which is drawn again whenever what is read changes
 */
export async function watched(read, view, options) {
  const state = await read();
  const element = h("div", { class: "stack" }, await view(state));
  /** @param {State} next */
  const redraw = (next) => fill(element, async () => view(next), { keep: true });
  return [watch(state, read, redraw, options), element];
}
