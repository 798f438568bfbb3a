// The bearer token. It lasts as long as the tab.

import { ask } from "./dialog.js";
import { h } from "./dom.js";
import { field } from "./fields.js";
import { plain } from "./messages.js";

/** @typedef {(candidate: string) => Promise<string | null>} Check gives why a token is refused */

const KEY = "fitd-token";

/** @type {(held: boolean) => void} */
let notify;

/** @type {Promise<boolean> | null} */
let question = null;

/** @returns {string | null} */
export function token() {
  return sessionStorage.getItem(KEY);
}

/** @param {(held: boolean) => void} watcher told now, and at each change */
export function watchToken(watcher) {
  notify = watcher;
  notify(token() !== null);
}

export function forgetToken() {
  sessionStorage.removeItem(KEY);
  notify(false);
}

/**
 * @param {string} pasted a token, a line of a token file, or an Authorization header
 * @returns {string} the token, which in the last two follows the scope or the word Bearer
 */
function tokenIn(pasted) {
  const words = pasted
    .replace(/^\s*Authorization:/i, "")
    .trim()
    .split(/\s+/);
  return words[1] ?? words[0];
}

/**
 * Asks until the daemon accepts a token. Only then does it replace the one that is held.
 * @param {string | null} refusal why the last token would not do
 * @param {Check} check
 * @returns {Promise<boolean>}
 */
async function prompt(refusal, check) {
  for (;;) {
    const input = h("input", {
      type: "password",
      required: true,
      autocomplete: "off",
      autofocus: true,
    });
    const help =
      "A line of the server's token file, or its token. It is kept until this tab closes.";
    const given = await ask("This server needs a token", { label: "Continue" }, [
      refusal && h("p", { class: "notice bad" }, plain(refusal)),
      field("Token", input, help),
    ]);
    if (!given) return false;
    const candidate = tokenIn(input.value);
    refusal = /^[!-~]+$/.test(candidate)
      ? await check(candidate)
      : "a token has only ASCII letters, digits and punctuation";
    if (refusal === null) {
      sessionStorage.setItem(KEY, candidate);
      notify(true);
      return true;
    }
  }
}

/**
 * Calls that are refused together share one dialog.
 * @param {string | null} refusal
 * @param {Check} check
 * @returns {Promise<boolean>} whether a token was accepted
 */
export function askForToken(refusal, check) {
  question ??= prompt(refusal, check).finally(() => (question = null));
  return question;
}
