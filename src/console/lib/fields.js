// Labelled controls, and forms built from the API's descriptions of its parameters.

import { h, uniqueId } from "./dom.js";
import { setting } from "./format.js";

/** @import { Content, Param, Values } from "./types.js" */

/**
 * @param {Content} label
 * @param {HTMLElement} control
 * @param {Content} [help]
 * @returns {HTMLElement}
 */
export function field(label, control, help) {
  control.id = uniqueId();
  if (help) control.setAttribute("aria-describedby", `${control.id}-help`);
  return h(
    "div",
    { class: "field" },
    h("label", { for: control.id }, label),
    control,
    help && h("small", { id: `${control.id}-help` }, help),
  );
}

/**
 * @param {(string | [value: string, label: string])[]} choices
 * @param {string | null} [chosen]
 * @returns {HTMLSelectElement}
 */
export function select(choices, chosen) {
  const options = choices.map((choice) => {
    const [value, label] = typeof choice === "string" ? [choice, choice] : choice;
    return h("option", { value, selected: value === chosen }, label);
  });
  return h("select", {}, options);
}

/**
 * @param {string} value
 * @returns {HTMLInputElement} for the name of a model or a data set
 */
export function nameInput(value) {
  return h("input", {
    name: "name",
    value,
    pattern: "[A-Za-z0-9][A-Za-z0-9._\\-]{0,63}",
    title: "Up to 64 of the letters A to Z, digits, dots, dashes and underscores",
    autocomplete: "off",
  });
}

/**
 * @param {HTMLInputElement} input
 * @param {string[]} words offered as it is typed in
 * @returns {HTMLDataListElement} to be put on the page
 */
export function suggestions(input, words) {
  const options = words.map((value) => h("option", { value }));
  const list = h("datalist", { id: uniqueId() }, options);
  input.setAttribute("list", list.id);
  return list;
}

/**
 * @param {Param} param
 * @param {string} typed
 * @returns {unknown} what JSON makes of it, else the text, which the daemon will judge
 */
export function typedValue(param, typed) {
  if (param.type === "string") return typed;
  try {
    const value = JSON.parse(typed);
    return param.type === "list" && typeof value !== "object" ? typed : value;
  } catch {
    return typed;
  }
}

/**
 * @param {Param} param
 * @returns {boolean}
 */
function namesColumn({ name }) {
  return name.endsWith("_column");
}

/**
 * @param {Param} param
 * @param {string} value
 * @param {string[]} [columns] offered where a parameter names a column
 * @returns {{ control: HTMLInputElement | HTMLSelectElement, list?: HTMLElement }}
 */
function controlFor(param, value, columns) {
  const preset = param.default === null ? "default" : `default: ${setting(param.default)}`;
  const choices =
    param.type === "boolean"
      ? ["true", "false"]
      : param.type === "choice"
        ? param.choices
        : namesColumn(param) && columns;
  if (choices) return { control: select([["", preset], ...choices], value) };
  const control = h("input", { value, placeholder: preset, autocomplete: "off" });
  return { control, list: param.choices && suggestions(control, param.choices) };
}

/**
 * A field for each parameter. One that is left empty keeps the daemon's default.
 * @param {Param[]} declared
 * @param {Values} values
 * @param {string[]} [columns]
 * @returns {{ element: HTMLElement, read: () => Values, reset: (names: string[]) => void }}
 */
export function paramFields(declared, values, columns) {
  const element = h("div", { class: "fields" });
  // Which columns are meant matters more than any threshold.
  const params = [...declared].sort((a, b) => Number(namesColumn(b)) - Number(namesColumn(a)));
  const controls = params.map((param) => {
    const given = values[param.name] === undefined ? "" : setting(values[param.name]);
    const value = given === setting(param.default) ? "" : given;
    const { control, list } = controlFor(param, value, columns);
    control.name = param.name;
    element.append(field(h("code", {}, param.name), control, param.help), list ?? "");
    return control;
  });
  const read = () =>
    Object.fromEntries(
      params.flatMap((param, index) => {
        const typed = controls[index].value.trim();
        return typed ? [[param.name, typedValue(param, typed)]] : [];
      }),
    );
  /** @param {string[]} names */
  const reset = (names) => {
    for (const control of controls) if (names.includes(control.name)) control.value = "";
  };
  return { element, read, reset };
}

/**
 * Unfolds and marks the control that the daemon refused.
 * @param {HTMLFormElement} form
 * @param {string | undefined} name
 */
export function pointAt(form, name) {
  const control = name && form.elements.namedItem(name);
  if (!(control instanceof HTMLElement)) return;
  control.closest("details")?.setAttribute("open", "");
  control.ariaInvalid = "true";
  control.addEventListener("input", () => (control.ariaInvalid = null), { once: true });
  control.focus({ preventScroll: true });
}
