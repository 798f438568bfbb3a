// Calls the public API. XMLHttpRequest carries the calls, as fetch cannot report an upload's progress.

import { queryString } from "./links.js";
import { askForToken, token } from "./token.js";

/** @import { Remedy, Values } from "./types.js" */

/**
 * @typedef {object} Options
 * @property {Values} [query]
 * @property {unknown} [json]
 * @property {File} [file]
 * @property {string} [accept]
 * @property {Record<string, string>} [headers]
 * @property {AbortSignal} [signal]
 * @property {(share: number) => void} [onProgress] of the upload
 */

export class ApiError extends Error {
  /** @param {{ error: string, code?: string, field?: string, remedies?: Remedy[] }} reply */
  constructor({ error, code, field, remedies = [] }) {
    super(error);
    this.code = code;
    this.field = field;
    this.remedies = remedies;
  }
}

/** No answer came from the daemon, so the same call may succeed later. */
export class Unreachable extends Error {
  constructor() {
    super("The server did not answer. Check that fitd is running, then try again.");
  }
}

/**
 * @param {unknown} error
 * @returns {error is ApiError}
 */
export function isNotFound(error) {
  return error instanceof ApiError && error.code === "not_found";
}

/**
 * @param {string} route such as "/v1/models"
 * @param {Values} [query]
 * @returns {string} its URL, beside the console's own, so that a proxy may put both under a path
 */
export function urlOf(route, query = {}) {
  return new URL(`.${route}${queryString(query)}`, document.baseURI).href;
}

/**
 * @param {string} method
 * @param {string} route
 * @param {Options} options
 * @param {string | null} bearer
 * @returns {Promise<XMLHttpRequest>}
 */
function exchange(method, route, options, bearer) {
  const { query, json, file, accept, headers = {}, signal, onProgress } = options;
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const request = new XMLHttpRequest();
    request.open(method, urlOf(route, query));
    request.responseType = "blob";
    if (bearer) request.setRequestHeader("Authorization", `Bearer ${bearer}`);
    for (const [name, value] of Object.entries(headers)) request.setRequestHeader(name, value);
    if (accept) request.setRequestHeader("Accept", accept);
    if (json) request.setRequestHeader("Content-Type", "application/json");
    if (file && /\.gz$/i.test(file.name)) request.setRequestHeader("Content-Encoding", "gzip");
    if (onProgress) request.upload.onprogress = ({ loaded, total }) => onProgress(loaded / total);
    request.onload = () => resolve(request);
    request.onerror = () => reject(new Unreachable());
    request.onabort = () => reject(signal?.reason);
    signal?.addEventListener("abort", () => request.abort());
    // A slice has no media type. The browser's guess is no use: Windows calls a CSV a workbook.
    request.send(json ? JSON.stringify(json) : file?.slice());
  });
}

/**
 * @param {XMLHttpRequest} request
 * @returns {Promise<Error>}
 */
async function refusalOf(request) {
  const isOurs = request.getResponseHeader("Content-Type") === "application/json";
  if (!isOurs && [502, 503, 504].includes(request.status)) return new Unreachable();
  return new ApiError(
    isOurs
      ? JSON.parse(await request.response.text())
      : { error: `The server, or a proxy in front of it, answered ${request.status}.` },
  );
}

/**
 * Every page reads a list, so a token that cannot is of no use here.
 * @type {import("./token.js").Check}
 */
async function checkToken(candidate) {
  const request = await exchange("GET", "/v1/models", { query: { limit: 0 } }, candidate);
  return request.status < 400 ? null : (await refusalOf(request)).message;
}

/**
 * Asks for a token, and tries again, for as long as the daemon wants a better one.
 * @param {string} method
 * @param {string} route
 * @param {Options} [options]
 * @returns {Promise<XMLHttpRequest>} a call that succeeded, with a Blob as its response
 */
export async function send(method, route, options = {}) {
  for (;;) {
    const sent = token();
    const request = await exchange(method, route, options, sent);
    if (request.status < 400) return request;
    const refusal = await refusalOf(request);
    const wantsToken = request.status === 401 || (request.status === 403 && sent !== null);
    if (!wantsToken) throw refusal;
    if (token() !== sent) continue;
    if (!(await askForToken(sent ? refusal.message : null, checkToken))) throw refusal;
  }
}

/**
 * @template Reply
 * @param {string} method
 * @param {string} route
 * @param {Options} [options]
 * @returns {Promise<Reply>}
 */
export async function call(method, route, options) {
  const request = await send(method, route, options);
  return JSON.parse(await request.response.text());
}

/**
 * @template Reply
 * @param {string} route
 * @param {Values} [query]
 * @returns {Promise<Reply>}
 */
export function get(route, query) {
  return call("GET", route, { query });
}

/**
 * For a part that a page can do without, such as the jobs, of which a replica has none.
 * @param {unknown} error
 * @returns {null} if the daemon refused the call. Any other error is thrown again.
 */
export function ifRefused(error) {
  if (error instanceof ApiError) return null;
  throw error;
}

/**
 * @param {"datasets" | "models"} kind
 * @returns {Promise<string[]>} the name of every one
 */
export async function namesOf(kind) {
  /** @type {Record<string, { name: string }[]>} */
  const reply = await get(`/v1/${kind}`, { limit: Number.MAX_SAFE_INTEGER });
  return reply[kind].map(({ name }) => name);
}
