// Reads the daemon's OpenAPI document.

import { get } from "./api.js";

/**
 * @typedef {object} Schema
 * @property {string} [title] the name of the component that it came from
 * @property {string | string[]} [type]
 * @property {string} [description]
 * @property {Record<string, Schema>} [properties]
 * @property {string[]} [required]
 * @property {Schema | boolean} [additionalProperties]
 * @property {Schema} [items]
 * @property {Schema[]} [allOf]
 * @property {Schema[]} [anyOf]
 * @property {Schema[]} [oneOf]
 * @property {unknown[]} [enum]
 * @property {unknown} [const]
 * @property {unknown} [default]
 * @property {number} [minimum]
 * @property {number} [exclusiveMinimum]
 * @property {number} [maximum]
 */

/**
 * @typedef {object} Message a request's body, or a reply
 * @property {string} [description]
 * @property {Record<string, { schema?: Schema, example?: unknown }>} [content]
 * @property {Record<string, { description?: string }>} [headers]
 *
 * @typedef {object} Parameter
 * @property {string} name
 * @property {"path" | "query" | "header"} in
 * @property {boolean} [required]
 * @property {string} [description]
 * @property {Schema} [schema]
 *
 * @typedef {object} Operation
 * @property {string} operationId
 * @property {string} summary
 * @property {string} [description]
 * @property {string[]} tags
 * @property {{ token?: string[] }[]} [security]
 * @property {Parameter[]} [parameters]
 * @property {Message} [requestBody]
 * @property {Record<string, Message>} responses
 *
 * @typedef {Operation & { method: string, path: string }} Call
 * @typedef {{ description: string, tags: { name: string, description: string }[], calls: Call[] }} Reference
 */

/**
 * Makes each $ref inherit from what it names, so that a reader need not tell the two apart.
 * @param {any} node
 * @param {any} root
 */
function linkReferences(node, root) {
  if (typeof node !== "object" || node === null) return;
  for (const child of Object.values(node)) linkReferences(child, root);
  if (typeof node.$ref !== "string") return;
  const [, , kind, name] = node.$ref.split("/");
  Object.setPrototypeOf(node, root.components[kind][name]);
  node.title = name;
}

/** @returns {Promise<Reference>} */
export async function readReference() {
  /** @type {{ info: Pick<Reference, "description">, tags: Reference["tags"], paths: Record<string, Record<string, Operation>> }} */
  const document = await get("/openapi.json");
  linkReferences(document, document);
  const calls = Object.entries(document.paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, operation]) => ({
      ...operation,
      path,
      method: method.toUpperCase(),
    })),
  );
  return { description: document.info.description, tags: document.tags, calls };
}
