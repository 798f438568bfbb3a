// A call to the API as a curl command, ready to copy.

import { button, h, nodes } from "./dom.js";
import { card } from "./layout.js";
import { actionRow } from "./states.js";

/** @import { Content } from "./types.js" */

/**
 * @typedef {object} Command
 * @property {string} method
 * @property {string} url
 * @property {boolean} withToken if so, the command reads it from $TOKEN
 * @property {string} [type] of the body
 * @property {string} [body]
 * @property {string} [upload] a file to send as the body
 * @property {string} [output] a file to save the reply in
 */

/**
 * @param {string} text
 * @returns {string} one word of a shell command, whatever it holds
 */
function shellWord(text) {
  return `'${text.replaceAll("'", "'\\''")}'`;
}

/**
 * @param {Command} command
 * @returns {string}
 */
function written({ method, url, withToken, type, body, upload, output }) {
  const data = upload ? `@${upload}` : body;
  const implied = data === undefined ? "GET" : "POST";
  return nodes(
    `curl ${method === implied ? "" : `-X ${method} `}${shellWord(url)}`,
    withToken && '-H "Authorization: Bearer $TOKEN"',
    type && `-H ${shellWord(`Content-Type: ${type}`)}`,
    data !== undefined && `--data-binary ${shellWord(data)}`,
    output && `-o ${shellWord(output)}`,
  ).join(" \\\n  ");
}

/**
 * @param {string} note
 * @param {HTMLElement} source the fields whose every edit the command follows at once
 * @param {() => Command} read
 * @param {Content} [content] to go above the command
 * @returns {HTMLElement}
 */
export function curlCard(note, source, read, content) {
  const code = h("pre", { tabindex: 0 });
  const outcome = h("span", { class: "muted", role: "status" });
  const write = () => {
    outcome.textContent = "";
    code.textContent = written(read());
  };
  write();
  source.addEventListener("input", write);
  const copy = async () => {
    getSelection()?.selectAllChildren(code);
    // Browsers keep the clipboard from a page that came over plain HTTP, unless from localhost.
    if (isSecureContext) await navigator.clipboard.writeText(code.textContent ?? "");
    outcome.textContent = isSecureContext ? "Copied" : "Selected: now copy it";
  };
  const copier = button("Copy", copy);
  // The press ends an edit, whose new answer may move the button away before it is released.
  copier.onmousedown = copy;
  return card("With curl", note, content, code, actionRow(copier, outcome));
}
