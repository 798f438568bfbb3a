// Data: the way in. Upload a table, take a sample, or open a stored data set.

import { kept } from "../lib/address.js";
import { get, send } from "../lib/api.js";
import { button, h } from "../lib/dom.js";
import { field, nameInput } from "../lib/fields.js";
import { dropZone } from "../lib/files.js";
import { count, moment } from "../lib/format.js";
import { card, paged, pageHeading, table } from "../lib/layout.js";
import { link, path } from "../lib/links.js";
import { attempt, fill } from "../lib/states.js";
import { upload } from "../lib/uploads.js";

/** @import { DatasetSummary, Page, Values } from "../lib/types.js" */
/** @typedef {{ datasets: DatasetSummary[], total: number }} Listing */

const samples = [
  {
    name: "customers",
    about: "1,200 invented phone customers. Predict who leaves or what they pay, or group them.",
  },
  { name: "messages", about: "600 invented text messages. Tell the spam from the rest." },
  {
    name: "baskets",
    about: "2,000 invented shopping baskets. Find what is bought together.",
    options: { format: "baskets" },
  },
];

/**
 * @param {HTMLElement} outlet
 * @param {boolean} isFirstVisit
 * @returns {HTMLElement}
 */
function sampleCard(outlet, isFirstVisit) {
  /** @type {(name: string, options: Values) => Promise<void>} */
  const use = async (name, options) => {
    const { response } = await send("GET", `/console/${name}.csv`);
    await upload(outlet, [new File([response], `${name}.csv`)], { options });
  };
  const trouble = h("div");
  const offers = samples.map(({ name, about, options = {} }) =>
    h(
      "li",
      {},
      h("div", {}, h("strong", {}, `${name}.csv`), h("p", { class: "muted" }, about)),
      button(`Use ${name}`, () => attempt(trouble, () => use(name, options))),
    ),
  );
  const title = isFirstVisit ? "No file at hand? Start with a sample" : "Samples";
  return card(title, null, h("ul", { class: "offers" }, offers), trouble);
}

/** @returns {HTMLElement} */
function storedCard() {
  const list = paged(
    20,
    async (part) => {
      /** @type {Listing} */
      const { datasets, total } = await get("/v1/datasets", part);
      const listed = table("Data sets", datasets, [
        { head: "Name", cell: ({ name }) => link(name, path`#/data/${name}`) },
        { head: "Rows", cell: ({ rows }) => count(rows), numeric: true },
        { head: "Columns", cell: (dataset) => count(dataset.column_count), numeric: true },
        { head: "Uploaded", cell: ({ created }) => moment(created), minor: true },
      ]);
      return [listed, total];
    },
    { key: "offset" },
  );
  return card("Stored data sets", null, list);
}

/** @type {Page} */
export async function datasetsPage() {
  /** @type {Listing} */
  const { total } = await get("/v1/datasets", { limit: 0 });
  const outlet = h("div", { class: "stack" });
  const stored = h("div", { class: "stack" }, total > 0 && storedCard());
  const onStored = () => fill(stored, async () => storedCard(), { keep: true });
  const name = kept("name", nameInput(""));
  name.placeholder = "that of the file";
  const zone = dropZone(
    "Drop a CSV or Excel file here",
    "Or several. They may be TSV, JSON, or shopping baskets one to a line, and may be gzipped.",
    (_, index, files) =>
      index === 0 && name.reportValidity() && upload(outlet, files, { name: name.value, onStored }),
  );
  zone.append(field("Name of the data set", name));
  return [
    pageHeading("Data", "Upload a table, see what is in it, and train a model on it."),
    zone,
    outlet,
    stored,
    sampleCard(outlet, total === 0),
  ];
}
