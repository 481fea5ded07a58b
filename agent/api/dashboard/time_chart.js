// A line chart of one of an answer's numeric columns over time, with a cursor that reads out exact values.

import { isNumeric } from "./answer.js";
import { axis, pointerAt, roundNumbers, stepped, timeTicks } from "./axis.js";
import { groupBy, least, remembered } from "./collections.js";
import { h } from "./dom.js";
import { count } from "./format.js";
import { likelyRoles, linesOf, parseStamp } from "./series.js";
import { choice, empty, panel, soft } from "./widgets.js";

/** @typedef {import("./series.js").Point} Point */

const MAX_LINES = 8; // As many colours as can be told apart.
const SIZE = 1000; // Of the drawing, which is stretched to fit.

const plain = new Intl.NumberFormat("en", { maximumSignificantDigits: 15 });

/** What the user has chosen, which starts afresh with each answer. */
const stateOf = remembered((/** @type {Answer} */ answer) => ({ roles: likelyRoles(answer), cursor: -1 }));

const prepare = remembered((/** @type {Answer} */ answer, /** @type {import("./series.js").Roles} */ roles) => {
  const all = linesOf(answer, roles);
  const lines = all.slice(0, MAX_LINES);
  const points = lines.flatMap((line) => line.points).sort((a, b) => Number(a.time - b.time));
  const values = points.map((point) => point.value).filter(Number.isFinite);
  if (values.length === 0) return undefined;

  const [first, last] = [points[0], points[points.length - 1]];
  const margin = first.time === last.time ? 1_000_000_000n : 0n;
  const [start, end] = [first.time - margin, last.time + margin];
  const levels = roundNumbers(Math.min(...values), Math.max(...values));
  const across = (/** @type {bigint} */ time) => Number(time - start) / Number(end - start);
  const up = (/** @type {number} */ value) => (value - levels[0]) / (levels[levels.length - 1] - levels[0]);
  const { offset } = parseStamp(first.stamp);
  return {
    lines: lines.map((line) => ({ ...line, d: pathOf(line.points, across, up) })),
    hidden: all.length - lines.length,
    moments: [...groupBy(points, (point) => point.time)].map(([time, [{ stamp }]]) => ({
      time,
      stamp,
      at: across(time),
    })),
    times: timeTicks(start + offset, end + offset),
    levels: levels.map((level) => ({ at: up(level), label: levelLabel(level) })),
    range: `${first.stamp} to ${last.stamp}`,
  };
});

/** @param {number} level */
function levelLabel(level) {
  const text = plain.format(level);
  return text.length > 14 ? level.toExponential() : text;
}

/**
 * A gap lifts the pen, and each stroke starts with a dot, so that a lone point is seen.
 * @param {Point[]} points
 * @param {(time: bigint) => number} across
 * @param {(value: number) => number} up
 */
function pathOf(points, across, up) {
  const strokes = points.map(({ time, value }, place) => {
    if (Number.isNaN(value)) return "";
    const spot = `${(across(time) * SIZE).toFixed(2)} ${((1 - up(value)) * SIZE).toFixed(1)}`;
    return Number.isFinite(points[place - 1]?.value) ? `L${spot}` : `M${spot}h0.01`;
  });
  return strokes.join("");
}

/**
 * Nothing unless the answer has a time and a number.
 * @param {Answer} answer
 */
export function timeChart(answer) {
  const state = stateOf(answer);
  const { roles } = state;
  if (!roles || answer.rows.length === 0) return null;
  const chart = prepare(answer, roles);
  /** @type {(fits: (column: Answer["columns"][0]) => boolean) => [number, string][]} */
  const columns = (fits) => answer.columns.flatMap((column, place) => (fits(column) ? [[place, column.name]] : []));
  const set = (/** @type {string} */ role) => (/** @type {number} */ place) =>
    Object.assign(state, { roles: { ...roles, [role]: place }, cursor: -1 });
  const names = columns(({ type }) => type !== "TIMESTAMP" && type !== "DOUBLE");
  return panel(
    "Over time",
    [
      choice("Value", columns(isNumeric), roles.value, set("value")),
      choice("A line for each", [[-1, "(one line)"], ...names], roles.split, set("split")),
    ],
    chart ? [plot(chart, state), readout(chart, state.cursor)] : empty("This column has no number to draw."),
  );
}

/** @param {NonNullable<ReturnType<typeof prepare>>} chart @param {{cursor: number}} state */
function plot({ lines, moments, times, levels }, state) {
  /** @type {Attributes["onpointermove"]} */
  const point = (event) => {
    const { x } = pointerAt(event);
    state.cursor = moments.indexOf(least(moments, (moment) => Math.abs(moment.at - x)));
  };
  /** @type {Attributes["onkeydown"]} */
  const onkeydown = (event) => {
    state.cursor = stepped(event, state.cursor, moments.length) ?? state.cursor;
  };
  const label = "Time chart. The left and right arrow keys go through its values.";
  const style = `--letters: ${Math.max(...levels.map((level) => level.label.length))}`;
  return h(
    "div",
    { class: "plot", style, tabindex: 0, role: "group", "aria-label": label, onkeydown },
    axis("up", levels),
    axis("across", times),
    h(
      "svg",
      { viewBox: `0 0 ${SIZE} ${SIZE}`, preserveAspectRatio: "none", onpointermove: point, onclick: point },
      lines.map(({ d, points }, place) => h("path", { class: `line-${place} ${points.length === 1 ? "dot" : ""}`, d })),
      state.cursor >= 0 && h("path", { class: "cursor", d: `M${moments[state.cursor].at * SIZE} 0v${SIZE}` }),
    ),
  );
}

/** @param {NonNullable<ReturnType<typeof prepare>>} chart @param {number} cursor */
function readout({ lines, moments, hidden, range }, cursor) {
  const moment = moments[cursor];
  const entries = lines.map(({ name, points }, place) => {
    const point = moment && points.find(({ time }) => time === moment.time);
    const value = point && h("strong", {}, point.text ?? "NULL");
    return h("span", {}, h("i", { class: `line-${place}` }), h("bdi", {}, name), value);
  });
  return h(
    "footer",
    { class: "readout", role: "status" },
    soft(moment?.stamp ?? range),
    h("span", { class: "key" }, entries, hidden > 0 && h("span", { class: "warn" }, `${count(hidden)} more not drawn`)),
  );
}
