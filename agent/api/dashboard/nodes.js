// What the status says of one node, as several views show it.

import { h } from "./dom.js";
import { clock, count, figure } from "./format.js";
import { badge, soft } from "./widgets.js";

/**
 * Whether a query would lack it. A client holds no readings, and may come and go.
 * @param {FleetNode} node
 */
export function isMissing(node) {
  return node.cloned || (!node.up && node.role !== "client");
}

/** @param {FleetNode} node */
export function stateBadge(node) {
  if (isMissing(node)) return badge(node.cloned ? "cloned" : "down", "bad");
  if (!node.up) return badge("away");
  return node.problems.length > 0 ? badge("fault", "warn") : badge("up", "good");
}

/** @param {FleetNode} node @param {Status} status */
export function roleOf(node, status) {
  if (node.name === status.coordinator) return badge("coordinator", "busy");
  return [node.role, node.voter && soft(" · voter")];
}

/**
 * What it last said is of no use once it is down.
 * @param {FleetNode} node
 */
export function loadOf(node) {
  return node.up ? node.load : undefined;
}

/**
 * Of a node that this coordinator has never heard, only the cluster record's rough counts.
 * @param {FleetNode} node
 */
export function holdingsOf(node) {
  const recorded = Object.entries(node.recorded_rows);
  return node.tables ?? recorded.map(([name, rows]) => ({ name, rows, bytes: 0, copies: 1, copying: "" }));
}

/** @typedef {Source & {node: FleetNode}} NodeSource */

/** @param {FleetNode} node @returns {NodeSource[]} */
export function sourcesOf(node) {
  return (node.sources ?? []).map((source) => ({ ...source, node }));
}

/** @param {NodeSource} source */
export function rateOf(source) {
  return source.node.up ? source.per_second : 0;
}

/** @type {TableColumn<NodeSource>[]} */
export const SOURCE_COLUMNS = [
  {
    title: "Source",
    cell: (source) => [source.name, soft(` · ${source.kind} `), source.fault && badge("failing", "warn")],
    order: (source) => source.name,
  },
  {
    title: "Last reading",
    cell: (source) => (source.last_reading ? clock(source.last_reading) : soft("never")),
    order: (source) => source.last_reading ?? "",
  },
  {
    title: "Readings/s",
    cell: (source) => (source.node.up ? figure(source.per_second) : soft("–")),
    order: rateOf,
    class: "number",
  },
  {
    title: "Rejects",
    cell: (source) => h("span", { class: source.rejects > 0 ? "warn" : "soft" }, count(source.rejects)),
    order: (source) => source.rejects,
    class: "number minor",
  },
];
