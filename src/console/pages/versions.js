// A model's versions: compare, promote, roll back, export and delete.

import { address, remember, rewrite } from "../lib/address.js";
import { ApiError, get, ifRefused, isNotFound, send } from "../lib/api.js";
import { ask, confirmDeletion } from "../lib/dialog.js";
import { button, h, nodes } from "../lib/dom.js";
import { download } from "../lib/files.js";
import { title } from "../lib/format.js";
import { badge, card, paged, table } from "../lib/layout.js";
import { go, link, path, queryString, refOf } from "../lib/links.js";
import { actionRow, attempt, emptyState, fill } from "../lib/states.js";
import { refresh } from "../lib/visit.js";
import { comparison } from "../pictures/comparison.js";
import { shortScore } from "../pictures/scores.js";
import { openModel, summaryColumns } from "./frame.js";

/** @import { Content, Model, Page, Summary, Versions } from "../lib/types.js" */

/**
 * @param {string} name
 * @param {{ offset: number, limit: number }} part counted from the newest, as the API does not
 * @returns {Promise<Versions>}
 */
async function newestVersions(name, { offset, limit }) {
  const route = path`/v1/models/${name}/versions`;
  /** @type {Versions} */
  const { total } = await get(route, { limit: 0 });
  const end = Math.max(total - offset, 0);
  /** @type {Versions} */
  const reply = await get(route, { offset: Math.max(end - limit, 0), limit: Math.min(limit, end) });
  return { ...reply, versions: reply.versions.reverse() };
}

/**
 * @param {Summary} version
 * @returns {string} what its answers are
 */
function answersOf({ task, target }) {
  const kind = title(task).toLowerCase();
  return target === null ? `is a model for ${kind}` : `predicts ${target} (${kind})`;
}

/**
 * Asks first if callers would get another kind of answer.
 * @param {Summary} version
 * @returns {Promise<boolean>} whether to make it live
 */
async function confirmPromotion(version) {
  /** @type {Summary | null} null if there is none, or it is damaged */
  const live = await get(path`/v1/models/${version.name}`).catch(ifRefused);
  if (!live || version.damaged || answersOf(live) === answersOf(version)) return true;
  const consequence =
    `Version ${version.version} ${answersOf(version)}, but the live version ${answersOf(live)}. ` +
    `Every program that calls ${version.name} will get the other kind of answer at once.`;
  const action = { label: "Make it live", destroys: true };
  return ask(`Make version ${version.version} live?`, action, h("p", {}, consequence));
}

/** @param {string} name of the model whose list to draw again, under its live version's heading */
function showLive(name) {
  rewrite(path`#/models/${name}/versions` + queryString(Object.fromEntries(address().query)));
  refresh();
}

/**
 * @param {Summary} version
 * @param {Versions["aliases"]} aliases
 * @param {HTMLElement} outlet
 * @returns {Content}
 */
function actionsFor(version, aliases, outlet) {
  const { name, version: number } = version;
  const route = path`/v1/models/${refOf(version)}`;
  const promote = async () => {
    if (!(await confirmPromotion(version))) return;
    await send("PUT", path`/v1/models/${name}/aliases/live`, { json: { version: number } });
    showLive(name);
  };
  /** @param {"fitd" | "onnx"} format */
  const save = (format) => async () => {
    const { response } = await send("GET", `${route}/export`, { query: { format } });
    download(response, `${name}-${number}.${format}`);
  };
  const remove = async () => {
    const consequence = `Calls to ${refOf(version)} will fail.`;
    if (!(await confirmDeletion(`version ${number}`, consequence))) return;
    await send("DELETE", route);
    if (aliases.live) showLive(name);
    else go("#/models");
  };
  /** @type {(label: string, change: () => Promise<void>) => HTMLElement} */
  const action = (label, change) =>
    button(label, () => attempt(outlet, change), { "aria-label": `${label}: version ${number}` });
  return actionRow(
    aliases.live !== number && action(number < aliases.live ? "Roll back" : "Promote", promote),
    action("Export", save("fitd")),
    version.task !== "association" && action("ONNX", save("onnx")),
    !Object.values(aliases).includes(number) && action("Delete", remove),
  );
}

/**
 * @param {string} name
 * @param {Set<number>} chosen
 * @returns {Promise<Content>}
 */
async function comparisonOf(name, chosen) {
  /** @type {Model[]} */
  const models = [];
  for (const version of [...chosen].sort((a, b) => a - b)) {
    try {
      models.push(await get(path`/v1/models/${refOf({ name, version })}`));
    } catch (error) {
      if (!isNotFound(error)) throw error;
      chosen.delete(version); // since the address was made
    }
  }
  if (models.length < 2) return emptyState("Tick two or more versions to see them side by side.");
  return comparison(models);
}

/**
 * @param {string} name
 * @param {boolean} isPinned
 * @param {HTMLElement} outlet
 * @returns {Content}
 */
function pinNotice(name, isPinned, outlet) {
  const release = async () => {
    await send("DELETE", path`/v1/models/${name}/aliases/live`);
    refresh();
  };
  return (
    isPinned &&
    h(
      "div",
      { class: "notice" },
      h(
        "p",
        {},
        "The live version was chosen by hand, so a newly trained one will not replace it.",
      ),
      actionRow(button("Follow new versions", () => attempt(outlet, release))),
    )
  );
}

/**
 * @param {string} name
 * @returns {HTMLElement}
 */
function deletionCard(name) {
  const outlet = h("div");
  const remove = async () => {
    if (!(await confirmDeletion(name, "Every version goes, and calls to it will fail."))) return;
    const route = path`/v1/models/${name}`;
    try {
      await send("DELETE", route);
    } catch (error) {
      if (!(error instanceof ApiError && error.field === "erase")) throw error;
      const consequence = `${name} has a log of predictions and outcomes, which goes with it.`;
      if (!(await confirmDeletion("its log too", consequence))) return;
      await send("DELETE", route, { query: { erase: true } });
    }
    go("#/models");
  };
  const action = button("Delete the model", () => attempt(outlet, remove), { class: "danger" });
  return card("Delete", "Removes every version, and stops serving it.", actionRow(action), outlet);
}

/** @type {Page} */
export async function versionsPage({ name: ref, query }) {
  const { model, frame } = await openModel(ref, "Versions");
  const { name } = model;
  const newest = await newestVersions(name, { offset: 0, limit: 2 });
  const asked = query.get("compare")?.split(",").map(Number).filter(Number.isInteger);
  const chosen = new Set(asked ?? newest.versions.map(({ version }) => version));
  const outlet = h("div");
  const compared = h("div");
  const compare = () => fill(compared, () => comparisonOf(name, chosen), { keep: true });
  compare();

  /** @param {Summary} summary */
  function tick({ version }) {
    const label = `Compare version ${version}`;
    const box = h("input", { type: "checkbox", checked: chosen.has(version), "aria-label": label });
    box.onchange = () => {
      if (!chosen.delete(version)) chosen.add(version);
      remember({ compare: [...chosen].join(",") || "none" });
      compare();
    };
    return box;
  }

  /** @type {(part: { offset: number, limit: number }) => Promise<[Content, number]>} */
  const view = async (part) => {
    const { versions, aliases, total } = await newestVersions(name, part);
    /** @param {Summary} summary */
    const label = (summary) => [
      link(`Version ${summary.version}`, path`#/models/${refOf(summary)}`, "spaced"),
      Object.keys(aliases)
        .filter((alias) => aliases[alias] === summary.version)
        .map((alias) => badge(alias, alias === "live" ? "good" : "accent")),
    ];
    const hasOneTarget = versions.every(({ target }) => target === versions[0].target);
    /** @type {(summary: Summary, index: number) => Content} */
    const method = (summary, index) =>
      h(
        "span",
        { class: "prose" },
        summaryColumns.algorithm.cell(summary, index),
        !hasOneTarget && summary.target && h("small", {}, `predicts ${summary.target}`),
      );
    const listed = table("Versions", versions, [
      { head: "Compare", cell: tick },
      { head: "Version", cell: label },
      { head: "Algorithm", cell: method, minor: true },
      { head: "Score", cell: shortScore, minor: true },
      { ...summaryColumns.trained, minor: true },
      { head: "Actions", cell: (summary) => actionsFor(summary, aliases, outlet) },
    ]);
    return [listed, total];
  };
  const list = paged(10, view, { key: "from" });
  const note =
    `Calls to ${name} are answered by the live version. A change takes effect at once. ` +
    "Export saves a file for another fitd, and ONNX one for other programs.";
  return nodes(
    frame,
    card("Versions", note, pinNotice(name, newest.live_pinned, outlet), list, outlet),
    card("Side by side", null, compared),
    deletionCard(name),
  );
}
