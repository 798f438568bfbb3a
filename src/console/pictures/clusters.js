// What k-means found: a map, the choice of k, and each cluster in words and in numbers.

import { h } from "../lib/dom.js";
import { count, number, percent, sentence } from "../lib/format.js";
import { card, paged, table } from "../lib/layout.js";
import { colour, curve, dots, plane, swatch, titled } from "./chart.js";
import { axesOf } from "./components.js";

/** @import { Content, Model, Plots, Point } from "../lib/types.js" */

const CLUSTERS_COMPARED = 24;

/**
 * @param {number} cluster
 * @returns {HTMLElement}
 */
export function clusterName(cluster) {
  return h("span", { class: "unbroken" }, swatch(cluster), `Cluster ${cluster}`);
}

/**
 * @param {Plots} plots
 * @returns {Content}
 */
export function clusterMapCard({ projection }) {
  if (!projection) return null;
  const { points, clusters = [], centers = [] } = projection;
  const groups = [...new Set(clusters)]
    .sort((a, b) => a - b)
    .map((cluster) => {
      const members = points.filter((_, row) => clusters[row] === cluster);
      return dots(`Cluster ${cluster}`, members, colour(cluster));
    });
  const centres = {
    ...dots("Centres", centers, "#111827"),
    pointStyle: "rectRot",
    pointRadius: 8,
    pointHoverRadius: 9,
    backgroundColor: "#111827",
    borderColor: "#ffffff",
    borderWidth: 2,
  };
  const picture = plane("The clusters and their centres", [centres, ...groups], axesOf(projection));
  const note = `${count(points.length, "row")}, seen along the two directions in which they vary most.`;
  return card("Clusters", note, picture);
}

/**
 * @param {Model} model
 * @returns {Content}
 */
export function elbowCard({ details: { candidates, n_clusters } }) {
  if (!candidates) return null;
  /** @type {(measure: "inertia" | "silhouette") => Point[]} */
  const series = (measure) => candidates.map((candidate) => [candidate.k, candidate[measure]]);
  const pointRadius = candidates.map(({ k }) => (k === n_clusters ? 7 : 3));
  const picture = plane(
    "Inertia and silhouette for each number of clusters",
    [
      { ...curve("Inertia", series("inertia"), colour(0)), pointRadius },
      { ...curve("Silhouette", series("silhouette"), colour(1)), pointRadius, yAxisID: "right" },
    ],
    {
      x: { ...titled("Clusters"), ticks: { precision: 0 } },
      y: titled("Inertia"),
      right: { ...titled("Silhouette"), position: "right", grid: { display: false } },
    },
  );
  const note = `The silhouette is best with ${n_clusters}. Past an elbow, more clusters gain little.`;
  return card("Elbow curve", note, picture);
}

/**
 * @param {Model} model
 * @returns {HTMLElement}
 */
export function profilesCard({ details: { profiles = [] } }) {
  const list = paged(12, async ({ offset, limit }) => {
    const items = profiles
      .slice(offset, offset + limit)
      .map(({ cluster, size, share, description }) =>
        h(
          "li",
          {},
          h(
            "div",
            {},
            h("h3", {}, clusterName(cluster)),
            h("p", { class: "muted" }, `${count(size, "row")} · ${percent(share)}`),
          ),
          h("p", {}, sentence(description)),
        ),
      );
    return [h("ul", { class: "profiles" }, items), profiles.length];
  });
  return card("Profiles", "What sets each cluster apart from the whole table.", list);
}

/**
 * @param {Model} model
 * @returns {HTMLElement}
 */
export function centresCard({ details: { columns = [], centers = [], n_clusters = 0 } }) {
  const shown = centers.slice(0, CLUSTERS_COMPARED);
  /** @param {number} feature */
  const spreadOf = (feature) => {
    const values = shown.map((centre) => centre[feature]);
    return Math.max(...values) - Math.min(...values);
  };
  const list = paged(12, async ({ offset, limit }) => [
    table("Centres", columns.slice(offset, offset + limit), [
      { head: "Feature", cell: (name) => name },
      ...shown.map((centre, cluster) => ({
        head: clusterName(cluster),
        cell: (/** @type {string} */ _, /** @type {number} */ index) =>
          number(centre[offset + index], spreadOf(offset + index)),
        numeric: true,
      })),
    ]),
    columns.length,
  ]);
  const cut = shown.length < n_clusters ? ` These are the first ${shown.length} clusters.` : "";
  return card(
    "Centres",
    `In the columns' own units; for a category's value, its share.${cut}`,
    list,
  );
}
