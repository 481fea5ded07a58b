// Draws a matrix of links: some nodes with names and figures, and a whole large fleet in shades alone.

import { h } from "./dom.js";
import { figure } from "./format.js";
import { shadeOf } from "./link_matrix.js";
import { isMissing } from "./nodes.js";
import { nodeLink } from "./widgets.js";

/**
 * @typedef {import("./link_matrix.js").LinkMatrix} LinkMatrix
 * @typedef {{from: number, to: number, side: number}} Frame The part of the matrix that has figures.
 */

const MAX_MAP_SIDE = 100; // Beyond this, a cell stands for the worst link between two groups of nodes.
const MAX_LEVEL_LETTERS = 48; // Of the columns' names together. Longer ones are turned upright.

/** @param {number} nodes */
export function groupSize(nodes) {
  return Math.ceil(nodes / MAX_MAP_SIDE);
}

/** @param {LinkMatrix} matrix @param {FleetNode[]} nodes @param {Frame} frame */
export function figures(matrix, nodes, frame) {
  const senders = nodes.slice(frame.from, frame.from + frame.side);
  const receivers = nodes.slice(frame.to, frame.to + frame.side);
  const isUpright = Math.max(...receivers.map((node) => node.name.length)) * receivers.length > MAX_LEVEL_LETTERS;
  /** @type {(node: FleetNode, scope: string) => Tag} */
  const name = (node, scope) => h("th", { scope, class: isMissing(node) && "bad" }, nodeLink(node.name));
  const rows = senders.map((sender, row) => {
    const cells = receivers.map((receiver, column) =>
      figureCell(matrix, matrix.at(frame.from + row, frame.to + column), sender, receiver),
    );
    return h("tr", {}, name(sender, "row"), cells);
  });
  const names = receivers.map((node) => name(node, "col"));
  const head = h("thead", { class: isUpright && "upright" }, h("tr", {}, h("td", {}, "from \\ to"), names));
  const grid = h("table", { class: "heat", "aria-label": matrix.measure.title }, head, h("tbody", {}, rows));
  return h("div", { class: "scroll" }, grid);
}

/**
 * @param {LinkMatrix} matrix
 * @param {ReturnType<LinkMatrix["at"]>} link
 * @param {FleetNode} from
 * @param {FleetNode} to
 */
function figureCell({ measure }, { value, isMeasured }, from, to) {
  if (from === to) return h("td");
  if (isMissing(from) || isMissing(to)) return h("td", { class: "down" }, "down");
  if (Number.isNaN(value)) return h("td", { class: "soft" }, "·");
  const how = isMeasured ? "measured" : "estimated";
  const title = `${from.name} to ${to.name}: ${figure(value)} ${measure.unit}, ${how}`;
  return h("td", { class: `shade-${shadeOf(measure, value)} ${how}`, title }, !isMeasured && "~", figure(value));
}

/**
 * The shapes of the whole map, in units of a node: a path for each shade, and one with a dot on each measured link.
 * @param {LinkMatrix} matrix
 * @param {FleetNode[]} nodes
 */
export function mapShapes(matrix, nodes) {
  const group = groupSize(matrix.side);
  const worst = matrix.worstOfGroups(group);
  const shades = Array(matrix.measure.steps.length + 1).fill("");
  let dots = "";
  for (let from = 0; from < worst.side; from++) {
    for (let to = 0; to < worst.side; to++) {
      const { value, isMeasured } = worst.at(from, to);
      if (Number.isNaN(value)) continue;
      shades[shadeOf(matrix.measure, value)] += `M${to * group} ${from * group}h${group}v${group}h-${group}z`;
      if (isMeasured) dots += `M${(to + 0.5) * group} ${(from + 0.5) * group}h0.01`;
    }
  }
  const side = worst.side * group;
  const squares = shades.map((d, shade) => h("path", { class: `shade-${shade}`, d }));
  const marks = h("path", { class: "dots", d: dots, "stroke-width": 0.4 * group });
  return { side, shapes: [squares, marks, missingMarks(nodes, side)] };
}

/**
 * In the margin, at a missing node's row and column.
 * @param {FleetNode[]} nodes
 * @param {number} side
 */
function missingMarks(nodes, side) {
  const length = side / 60;
  const mark = (/** @type {number} */ at) => `M${at} 0v-${length}M0 ${at}h-${length}`;
  const d = nodes.map((node, place) => (isMissing(node) ? mark(place + 0.5) : "")).join("");
  return h("path", { class: "missing-mark", d });
}

/**
 * @param {ReturnType<typeof mapShapes>} shapes
 * @param {Frame} frame
 * @param {(from: number, to: number) => void} moveFrame
 */
export function wholeMap({ side, shapes }, frame, moveFrame) {
  /** @type {Attributes["onclick"]} */
  const onclick = (event) => {
    const box = event.currentTarget.getBoundingClientRect();
    const start = (/** @type {number} */ pixels) => Math.round((pixels / box.width) * side - frame.side / 2);
    moveFrame(start(event.clientY - box.top), start(event.clientX - box.left));
  };
  /** @type {Attributes["onkeydown"]} */
  const onkeydown = (event) => {
    const step = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] }[event.key];
    if (!step) return;
    event.preventDefault();
    moveFrame(frame.from + step[0] * frame.side, frame.to + step[1] * frame.side);
  };
  const label = "All links. The arrow keys move the part that is shown in figures.";
  return h(
    "svg",
    { class: "map", viewBox: `0 0 ${side} ${side}`, tabindex: 0, role: "img", "aria-label": label, onclick, onkeydown },
    shapes,
    h("rect", { class: "frame", x: frame.to, y: frame.from, width: frame.side, height: frame.side }),
  );
}

/** @param {import("./link_matrix.js").Measure} measure */
export function scale({ steps }) {
  const swatches = [...steps, null].map((step, shade) =>
    h("span", { class: `shade-${shade}` }, step !== null && h("small", {}, String(step))),
  );
  return h("div", { class: "scale", "aria-hidden": true }, swatches);
}
