// Why a version is the live one, from the model's history.

import { get, ifRefused } from "../lib/api.js";
import { moment } from "../lib/format.js";
import { path } from "../lib/links.js";

/** @import { Model } from "../lib/types.js" */
/** @import { Change } from "../pages/frame.js" */

const EVENTS_READ = 1000;

/**
 * @param {Change} move
 * @returns {string}
 */
function causeOf({ time, event, reason, job, previous_version: previous }) {
  if (event === "rolled_back") return `the model was rolled back to it on ${moment(time)}`;
  if (reason === "the model had no live version") return "no other was live when it was made";
  if (reason === "live follows new versions") return `it is newer than version ${previous}`;
  if (job && reason !== "the request had promote=true")
    return `it passed the checks against version ${previous}`;
  return `it was chosen on ${moment(time)}`;
}

/**
 * @param {Model} model which is live
 * @returns {Promise<string>}
 */
export async function whyLive({ name, version }) {
  /** @type {{ events: Change[] } | null} */
  const history = await get(path`/v1/models/${name}/history`, { limit: EVENTS_READ }).catch(
    ifRefused,
  );
  const move = history?.events.find(
    (event) => event.version === version && ["promoted", "rolled_back"].includes(event.event),
  );
  return `This version is live${move ? `, because ${causeOf(move)}` : ""}.`;
}
