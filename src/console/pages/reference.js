// The API, from its OpenAPI document: a list of the calls, and a page for each.

import { kept } from "../lib/address.js";
import { urlOf } from "../lib/api.js";
import { curlCard } from "../lib/curl.js";
import { h } from "../lib/dom.js";
import { field } from "../lib/fields.js";
import { badge, card, folded, pageHeading } from "../lib/layout.js";
import { link, path } from "../lib/links.js";
import { readReference } from "../lib/openapi.js";
import { emptyState } from "../lib/states.js";
import { memberList, prose, schemaView } from "../pictures/schema.js";

/** @import { Call, Message } from "../lib/openapi.js" */
/** @import { Content, Page } from "../lib/types.js" */

/**
 * Values for the parameters in a path. They go with the document's examples.
 * @type {Record<string, string>}
 */
const pathExamples = { ref: "churn", name: "churn", version: "1", alias: "live", id: "1" };

/**
 * The query of each call that does nothing without one.
 * @type {Record<string, Record<string, string>>}
 */
const queryExamples = {
  copyModel: { threshold: "0.3" },
  getDependence: { feature: "tenure" },
  getDetails: { path: "/coefficients" },
  patchDataset: { types: "plan:category" },
};
const BINARY = "application/octet-stream";
const MODEL_FILE = "model.fitd";

/**
 * @param {Call} call
 * @returns {Content}
 */
function signature(call) {
  return [h("span", { class: `method ${call.method}` }, call.method), h("code", {}, call.path)];
}

/** @type {Page} */
export async function referencePage() {
  const { description, tags, calls } = await readReference();
  const groups = tags.map((tag) => {
    const items = calls
      .filter((call) => call.tags.includes(tag.name))
      .map((call) =>
        h(
          "li",
          {},
          link(signature(call), path`#/api/${call.operationId}`),
          h("span", {}, call.summary),
        ),
      );
    return card(tag.name, prose(tag.description), h("ul", { class: "calls" }, items));
  });
  const source = link("openapi.json", urlOf("/openapi.json"), "button");
  return [
    pageHeading("API", "All that the console does, a program can do.", source),
    h("p", {}, prose(description)),
    groups,
  ];
}

/**
 * @param {unknown} example
 * @returns {string} as JSON, with a list of plain values kept to one line
 */
function printed(example) {
  if (typeof example === "string") return example;
  return JSON.stringify(example, null, 2).replace(/\[\n[^[\]{}]*\]/g, (list) =>
    list.replace(/,\n */g, ", ").replace(/\n */g, ""),
  );
}

/**
 * @param {Message} message
 * @returns {Content}
 */
function messageView({ content = {}, headers = {} }) {
  const forms = Object.entries(content).map(([type, { schema, example }]) =>
    h(
      "div",
      { class: "row top-aligned" },
      h("div", {}, h("h3", {}, h("code", {}, type)), schema && schemaView(schema)),
      example !== undefined && h("pre", { tabindex: 0 }, printed(example)),
    ),
  );
  const named = Object.entries(headers).map(([name, { description }]) => ({
    name,
    description,
    schema: { type: "header" },
  }));
  return [forms, named.length > 0 && memberList(named)];
}

/**
 * @param {Call} call
 * @returns {HTMLElement} its first example as a command, with a field for each name in it
 */
function commandCard(call) {
  const { method, path: template, parameters = [], requestBody, responses, security } = call;
  const examples = { ...pathExamples };
  if (template.startsWith("/v1/datasets")) examples.name = "customers";
  const asked = queryExamples[call.operationId] ?? {};
  const needed = parameters.filter((it) => it.in === "path" || it.name in asked);
  const inputs = needed.map(({ name }) =>
    kept(name, h("input", { name, value: asked[name] ?? examples[name], autocomplete: "off" })),
  );
  const fields = h(
    "div",
    { class: "filters" },
    inputs.map((input) => field(h("code", {}, input.name), input)),
  );
  const [type, { example } = {}] = Object.entries(requestBody?.content ?? {})[0] ?? [];
  const isFile = Object.keys(responses[200]?.content ?? {})[0] === BINARY;
  const withToken = Boolean(security?.[0]?.token);
  const note = withToken
    ? "Set TOKEN to your token first. A server with no tokens ignores that header."
    : "This call needs no token.";

  const read = () => {
    const values = Object.fromEntries(inputs.map(({ name, value }) => [name, value]));
    const route = template.replace(/\{(\w+)\}/g, (_, name) => path`${values[name]}`);
    const query = needed.filter((it) => it.in === "query").map(({ name }) => [name, values[name]]);
    return {
      method,
      url: urlOf(route, Object.fromEntries(query)),
      withToken,
      type,
      body: typeof example === "string" ? example : JSON.stringify(example),
      upload: type === BINARY ? (route.endsWith("/import") ? MODEL_FILE : "body.bin") : undefined,
      output: isFile ? MODEL_FILE : undefined,
    };
  };
  return curlCard(note, fields, read, fields);
}

/** @type {Page} */
export async function callPage({ name }) {
  const call = (await readReference()).calls.find(({ operationId }) => operationId === name);
  const back = link("All calls", "#/api", "button");
  if (!call) return [h("h1", {}, "Not found"), emptyState("The API has no such call.", back)];

  const { summary, description, security, parameters = [], requestBody } = call;
  const scope = security?.[0]?.token?.[0];
  const replies = Object.entries(call.responses);
  const refusals = replies
    .filter(([status]) => Number(status) >= 400)
    .map(([status, reply]) =>
      folded(`${status} ${reply.description?.replaceAll("`", "")}`, messageView(reply)),
    );
  return [
    pageHeading(
      summary.replace(/\.$/, ""),
      [
        h("span", { class: "spaced" }, signature(call)),
        badge(scope ? `scope ${scope}` : "no token"),
      ],
      back,
    ),
    description && h("p", {}, prose(description)),
    commandCard(call),
    requestBody && card("Body", prose(requestBody.description), messageView(requestBody)),
    replies
      .filter(([status]) => Number(status) < 400)
      .map(([status, reply]) =>
        card(`Reply ${status}`, prose(reply.description), messageView(reply)),
      ),
    parameters.length > 0 &&
      card(
        "Parameters",
        "In the path or the query.",
        memberList(parameters.map((parameter) => ({ schema: {}, ...parameter }))),
      ),
    refusals.length > 0 && card("Refusals", null, refusals),
  ];
}
