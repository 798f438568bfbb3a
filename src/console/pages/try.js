// Try it: ask a model about one row, or about a whole file.

import { recall, remember } from "../lib/address.js";
import { call, get, urlOf } from "../lib/api.js";
import { curlCard } from "../lib/curl.js";
import { form, h, nodes } from "../lib/dom.js";
import { card } from "../lib/layout.js";
import { path, refOf } from "../lib/links.js";
import { actionRow, emptyState, fill, warningList } from "../lib/states.js";
import { token } from "../lib/token.js";
import { refresh } from "../lib/visit.js";
import { answerView } from "../pictures/answers.js";
import { reasonsCard } from "../pictures/reasons.js";
import { openModel } from "./frame.js";
import { cartQuestion, rowQuestion } from "./questions.js";
import { scoringCard } from "./scoring.js";

/** @import { Model, Page, Plots, Values, Versions } from "../lib/types.js" */
/** @import { Answer } from "../pictures/answers.js" */
/** @import { Explanations } from "../pictures/reasons.js" */

const COVERAGE = 0.9;
const ROWS_FOR_COVERAGE = 9;

/**
 * @param {Model} model
 * @returns {{ verb: string, label: string, query: Values, explains: boolean }}
 */
function useOf({ task, calls, metrics }) {
  if (calls.includes("recommend")) {
    return { verb: "recommend", label: "Recommend", query: {}, explains: false };
  }
  if (!calls.includes("predict")) {
    return { verb: "transform", label: "Project", query: {}, explains: false };
  }
  const hasIntervals =
    task === "regression" && (metrics.validation?.rows ?? 0) >= ROWS_FOR_COVERAGE;
  return {
    verb: "predict",
    label: "Predict",
    query: hasIntervals ? { coverage: COVERAGE } : {},
    explains: calls.includes("explain"),
  };
}

/** @type {Page} */
export async function tryPage({ name: ref, signal }) {
  const { model, isLive, frame } = await openModel(ref, "Try it");
  const { verb, label, query, explains } = useOf(model);
  const isCart = model.task === "association";
  const base = path`/v1/models/${refOf(model)}`;
  const question = isCart ? await cartQuestion(model) : rowQuestion(model);
  const body = () => (isCart ? question.read() : [question.read()]);
  /** @type {Plots | null} */
  const plots = model.task === "projection" ? await get(`${base}/plots`) : null;

  /** @returns {Promise<boolean>} whether the page was wrong about being live, and is redrawn */
  async function catchUp() {
    /** @type {Versions} */
    const { aliases } = await get(path`/v1/models/${model.name}/versions`, { limit: 0 });
    const isStale = (aliases.live === model.version) !== isLive;
    if (isStale && !signal.aborted) refresh();
    return isStale;
  }

  // A row made up here is no real traffic, so it stays out of drift and the prediction log.
  async function answer() {
    const [row, json] = [question.read(), body()];
    if (await catchUp()) return null;
    /** @type {[Answer, Explanations | null]} */
    const [reply, reasons] = await Promise.all([
      call("POST", `${base}/${verb}`, {
        json,
        query: isCart ? query : { ...query, record: false },
      }),
      explains ? call("POST", `${base}/explain`, { json }) : null,
    ]);
    const source = `From version ${model.version}, which is ${isLive ? "live" : "not live"}.`;
    return [
      card("Answer", source, answerView(model, reply, plots), warningList(reply.warnings)),
      reasons && reasonsCard(model, row, reasons),
    ];
  }

  const result = h(
    "div",
    { class: "stack", "aria-live": "polite" },
    emptyState(`${isCart ? "Tick some items" : "Change any of the values"}, then press ${label}.`),
  );
  const ask = async () => {
    remember({ asked: true });
    await fill(result, answer, { keep: true });
    result.firstElementChild?.scrollIntoView({ block: "nearest" });
  };
  const asking = form(ask, question.element, actionRow(h("button", { class: "primary" }, label)));
  // An answer that is showing keeps up with the form.
  const keepUp = () => {
    if (recall("asked") && asking.checkValidity()) fill(result, answer, { keep: true });
  };
  asking.onchange = keepUp;
  keepUp();

  const asker = isCart
    ? card("A cart", "What is in it so far?", asking)
    : card(
        "One row",
        [
          !model.imported_from && "It starts from typical values. ",
          "An empty field is missing. Trials are not recorded.",
        ],
        asking,
      );
  // A program should follow the live version, where that is the one being tried.
  const url = urlOf(path`/v1/models/${isLive ? model.name : refOf(model)}/${verb}`, query);
  const command = curlCard(
    "The same question, from a terminal or your own program.",
    asking,
    () => ({
      method: "POST",
      url,
      withToken: token() !== null,
      body: JSON.stringify(body()),
    }),
  );
  const sides = h("div", { class: "trial" }, asker, result, command);
  return nodes(frame, sides, !isCart && scoringCard(model, ref, verb, catchUp));
}
