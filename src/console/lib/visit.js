// A visit lasts from the drawing of a page until it is left or drawn again.

let visit = new AbortController();

/** @returns {AbortSignal} for a new visit, which ends the last */
export function beginVisit() {
  visit.abort();
  visit = new AbortController();
  return visit.signal;
}

/** @returns {AbortSignal} aborted when the present visit ends */
export function visitSignal() {
  return visit.signal;
}

/** Draws the page again from its address. The old content stays until the new is ready. */
export function refresh() {
  dispatchEvent(new Event("refresh"));
}

/**
 * Waits for the next time to ask the daemon: after `seconds`, or as soon as the user comes back to
 * the tab or the network returns. A hidden tab waits until it is shown.
 * @param {number} seconds
 * @returns {Promise<void>}
 */
export function pause(seconds) {
  return new Promise((resolve) => {
    const over = new AbortController();
    const wake = () => {
      if (document.hidden) return;
      over.abort();
      resolve();
    };
    setTimeout(wake, 1000 * seconds);
    for (const type of ["focus", "online", "visibilitychange"]) {
      addEventListener(type, wake, { signal: over.signal });
    }
  });
}
