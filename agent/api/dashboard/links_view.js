// The heat maps of delay and of bandwidth, side by side and moved together.

import { clamp, remembered } from "./collections.js";
import { h } from "./dom.js";
import { compareNames, count } from "./format.js";
import { figures, groupSize, mapShapes, scale, wholeMap } from "./heat_map.js";
import { LinkMatrix, MEASURES } from "./link_matrix.js";
import { checkbox, choice, empty, panel, search, soft } from "./widgets.js";

const MAX_NODES_IN_FIGURES = 10; // More are not legible in half a screen.

/** @type {Record<string, (a: FleetNode, b: FleetNode) => number>} */
const ORDERS = {
  name: () => 0,
  site: (a, b) => compareNames(a.site ?? "", b.site ?? ""),
  delay: (a, b) => (a.access?.rtt_ms ?? 0) - (b.access?.rtt_ms ?? 0),
};

const state = { order: "name", withEstimates: true, sought: "", from: 0, to: 0 };

const prepare = remembered(
  (/** @type {Status} */ status, /** @type {string} */ order, /** @type {boolean} */ withEstimates) => {
    const nodes = status.nodes
      .filter((node) => node.up || node.role !== "client")
      .sort((a, b) => ORDERS[order](a, b) || compareNames(a.name, b.name));
    const maps = MEASURES.map((measure) => {
      const matrix = LinkMatrix.of(measure, nodes, status.links, withEstimates);
      return { matrix, shapes: nodes.length > MAX_NODES_IN_FIGURES ? mapShapes(matrix, nodes) : null };
    });
    return { nodes, maps };
  },
);

/** @param {Status} status */
export function linksView(status) {
  const { nodes, maps } = prepare(status, state.order, state.withEstimates);
  if (nodes.length < 2) return empty("One node has no links.");
  const side = Math.min(nodes.length, MAX_NODES_IN_FIGURES);
  const last = nodes.length - side;
  const frame = { from: clamp(state.from, 0, last), to: clamp(state.to, 0, last), side };
  const panels = maps.map(({ matrix, shapes }) =>
    panel(
      [matrix.measure.title, soft(` in ${matrix.measure.unit}`)],
      scale(matrix.measure),
      shapes && wholeMap(shapes, frame, (from, to) => Object.assign(state, { from, to })),
      figures(matrix, nodes, frame),
    ),
  );
  return [controls(nodes), explanation(nodes.length), h("div", { class: "pair" }, panels)];
}

/** @param {FleetNode[]} nodes */
function controls(nodes) {
  /** @type {[string, string][]} */
  const orders = Object.keys(ORDERS).map((name) => [name, name]);
  return h(
    "div",
    { class: "title" },
    h("h1", {}, "Links"),
    h(
      "div",
      { class: "aside" },
      nodes.length > MAX_NODES_IN_FIGURES && search("Go to a node", state.sought, (text) => seek(nodes, text)),
      choice("Order by", orders, state.order, (order) => Object.assign(state, { order })),
      checkbox("Show estimates", state.withEstimates, (withEstimates) => Object.assign(state, { withEstimates })),
    ),
  );
}

/** @param {FleetNode[]} nodes @param {string} sought */
function seek(nodes, sought) {
  state.sought = sought;
  const exact = nodes.findIndex((node) => node.name === sought);
  const place = exact >= 0 ? exact : nodes.findIndex((node) => node.name.includes(sought));
  if (place >= 0) state.from = state.to = place;
}

/** @param {number} nodes */
function explanation(nodes) {
  const group = groupSize(nodes);
  return h(
    "p",
    { class: "key" },
    h("span", {}, h("i", { class: "shade-5" }), "measured"),
    h("span", {}, h("i", { class: "shade-5 estimated" }), "~ estimated from the two nodes' other links"),
    nodes > MAX_NODES_IN_FIGURES &&
      h("span", {}, "A dot marks a measured link, and a red tick a missing node. Click a map for its figures."),
    group > 1 && h("span", {}, `Each square is the worst link between two groups of ${count(group)} nodes.`),
  );
}
