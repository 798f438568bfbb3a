// A JSON schema as a list of members, each of which unfolds when it is asked to.

import { h } from "../lib/dom.js";
import { setting } from "../lib/format.js";
import { badge } from "../lib/layout.js";

/** @import { Schema } from "../lib/openapi.js" */
/** @import { Content } from "../lib/types.js" */
/** @typedef {{ name: string, schema: Schema, required?: boolean, description?: string }} Member */

/**
 * @param {string} [text] with `code` in backquotes
 * @returns {Content}
 */
export function prose(text = "") {
  return text.split("`").map((part, index) => (index % 2 ? h("code", {}, part) : part));
}

/**
 * @param {Schema | true} schema where `true` allows any value
 * @returns {string} its type, in a few words
 */
function typeOf(schema) {
  if (schema === true) return "any";
  const forms = schema.anyOf ?? schema.oneOf;
  const values = "const" in schema ? [schema.const] : schema.enum;
  if (values) return values.map((value) => JSON.stringify(value)).join(" | ");
  if (schema.title && partsOf(schema).length > 0) return schema.title;
  if (forms) return forms.map(typeOf).join(" | ");
  return [schema.type ?? (schema.allOf ? "object" : "any")]
    .flat()
    .map((type) => (type === "array" && schema.items ? `[${typeOf(schema.items)}]` : type))
    .join(" | ");
}

/**
 * @param {Schema} schema
 * @returns {Member[]} an object's members, those of a list's items, or else its several forms
 */
function partsOf(schema) {
  const {
    properties = {},
    required = [],
    additionalProperties: others,
    allOf = [],
    items,
  } = schema;
  const named = new Map(allOf.flatMap(partsOf).map((part) => [part.name, part]));
  for (const [name, member] of Object.entries(properties)) {
    const inherited = named.get(name);
    const description = member.description ?? inherited?.schema.description;
    named.set(name, {
      name,
      schema: member,
      description,
      required: required.includes(name) || inherited?.required,
    });
  }
  const forms = (schema.anyOf ?? schema.oneOf ?? []).filter((form) => partsOf(form).length > 0);
  return [
    ...named.values(),
    ...(typeof others === "object" ? [{ name: "(any name)", schema: others }] : []),
    ...(items ? partsOf(items) : []),
    ...(forms.length === 1
      ? partsOf(forms[0])
      : forms.map((form, index) => ({ name: `(form ${index + 1})`, schema: form }))),
  ];
}

/**
 * @param {Member} member
 * @returns {HTMLElement}
 */
function memberView({ name, schema, required, description = schema.description }) {
  const limits = Object.entries({
    default: schema.default,
    from: schema.minimum,
    above: schema.exclusiveMinimum,
    "up to": schema.maximum,
  }).flatMap(([word, value]) => (value === undefined ? [] : [`${word} ${setting(value)}`]));
  const signature = [
    h("code", { class: "name" }, name),
    h("span", { class: "muted spaced" }, [typeOf(schema), ...limits].join(" · ")),
    required && badge("required"),
    description && h("span", { class: "about" }, prose(description)),
  ];
  if (partsOf(schema).length === 0) return h("li", {}, signature);
  const details = h("details", {}, h("summary", {}, signature));
  details.addEventListener("toggle", () => details.append(memberList(partsOf(schema))), {
    once: true,
  });
  return h("li", {}, details);
}

/**
 * @param {Member[]} members
 * @returns {HTMLElement}
 */
export function memberList(members) {
  return h("ul", { class: "members" }, members.map(memberView));
}

/**
 * @param {Schema} schema
 * @returns {Content}
 */
export function schemaView(schema) {
  const parts = partsOf(schema);
  return parts.length > 0 && memberList(parts);
}
