// The Gantt chart of one job: what each node ran and when, and the bytes that moved.

import { axis, pointerAt, roundNumbers, stepped } from "./axis.js";
import { groupBy, least, remembered } from "./collections.js";
import { h } from "./dom.js";
import { bytes, count, counted, duration } from "./format.js";
import { isTransfer, lanesOf, totalsOf } from "./gantt_layout.js";
import { empty, nodeLink, soft } from "./widgets.js";

/** @typedef {import("./gantt_layout.js").Bar} Bar */

const MAX_LANES = 40; // Those that finish last, since they decide how long a job takes.
const WIDTH = 1000; // Of the drawing, which is stretched to fit.
const MIN_BAR_WIDTH = 1.5;

const KINDS = {
  own: "own task",
  borrowed: "moved task",
  backup: "backup or retry",
  input: "input arriving",
  partial: "result leaving",
  dropped: "dropped",
  failed: "failed",
};

/** @type {Attempt | undefined} */
let chosen;

/** @param {Attempt} a @param {Attempt} b */
const isSameTask = (a, b) => a.task !== null && a.stage === b.stage && a.holder === b.holder && a.task === b.task;

/**
 * Each refresh brings new objects, with times that differ a little.
 * @param {Attempt[]} attempts
 */
function findChosen(attempts) {
  const last = chosen;
  if (!last) return undefined;
  const same = attempts.filter(
    (one) => one.node === last.node && one.what === last.what && (last.task === null || isSameTask(one, last)),
  );
  return same.length > 0 ? least(same, (one) => Math.abs(one.start_s - last.start_s)) : undefined;
}

const prepare = remembered((/** @type {Attempt[]} */ attempts) => {
  const all = lanesOf(attempts);
  const latest = [...all].sort((a, b) => b.end_s - a.end_s).slice(0, MAX_LANES);
  const span = Math.max(latest[0].end_s, 1e-6) * 1.01;
  const lanes = all
    .filter((lane) => latest.includes(lane))
    .map((lane) => {
      const byStyle = groupBy(lane.bars, ({ attempt }) => `${attempt.what} ${attempt.outcome}`);
      const paths = [...byStyle].map(([style, bars]) => h("path", { class: style, d: outline(bars, span) }));
      return { ...lane, paths, done: totalsOf(lane.bars.map((bar) => bar.attempt)).done };
    });
  chosen = findChosen(attempts);
  return { lanes, span, hidden: all.length - lanes.length };
});

/** @param {Bar[]} bars @param {number} span */
function outline(bars, span) {
  const box = (/** @type {Bar} */ { attempt, y, height }) => {
    const whole = ((attempt.end_s - attempt.start_s) / span) * WIDTH;
    const width = Math.max(whole - 1, MIN_BAR_WIDTH).toFixed(1); // Less a gap to the next.
    return `M${((attempt.start_s / span) * WIDTH).toFixed(1)} ${y}h${width}v${height}h-${width}z`;
  };
  return bars.map(box).join("");
}

/** @param {Attempt[]} attempts At least one. @param {Map<string, number>} queued Tasks, by node. */
export function gantt(attempts, queued) {
  const { lanes, span, hidden } = prepare(attempts);
  const ticks = roundNumbers(0, span, 8)
    .filter((seconds) => seconds <= span)
    .map((seconds) => ({
      at: seconds / span,
      label: span < 1 ? `${+(seconds * 1000).toFixed(6)} ms` : `${seconds} s`,
    }));
  /** @type {Attributes["onkeydown"]} */
  const onkeydown = (event) => {
    const shown = lanes.flatMap((lane) => lane.bars.map((bar) => bar.attempt).sort((a, b) => a.start_s - b.start_s));
    chosen = shown[stepped(event, chosen ? shown.indexOf(chosen) : -1, shown.length) ?? -1] ?? chosen;
  };
  const label = "Gantt chart. The left and right arrow keys go through its bars.";
  return [
    h(
      "div",
      { class: "gantt", tabindex: 0, role: "group", "aria-label": label, onkeydown },
      axis("across", ticks),
      lanes.map((lane) => laneRow(lane, span, queued.get(lane.node))),
    ),
    hidden > 0 && empty(`These ${MAX_LANES} nodes finished last. ${count(hidden)} more are not shown.`),
    h("footer", { class: "readout" }, h("span", { role: "status" }, chosen && describe(chosen)), legend()),
  ];
}

/** @param {ReturnType<typeof prepare>["lanes"][0]} lane @param {number} span @param {number} [queued] */
function laneRow({ node, bars, height, paths, done }, span, queued) {
  /** @type {Attributes["onpointermove"]} */
  const choose = (event) => {
    const { x, y } = pointerAt(event);
    const beyond = (/** @type {number[]} */ [at, low, high]) => Math.max(low - at, at - high, 0);
    chosen = least(
      bars,
      (bar) =>
        (beyond([x * span, bar.attempt.start_s, bar.attempt.end_s]) / span) * WIDTH +
        beyond([y * height, bar.y, bar.y + bar.height]) * 4,
    ).attempt;
  };
  const related = bars.filter(({ attempt }) => chosen && (attempt === chosen || isSameTask(attempt, chosen)));
  const box = { viewBox: `0 0 ${WIDTH} ${height}`, preserveAspectRatio: "none", height };
  return h(
    "div",
    { class: "lane" },
    h("div", {}, nodeLink(node), h("small", {}, counted(done, "task"), queued ? `, ${count(queued)} queued` : "")),
    h(
      "svg",
      { ...box, onpointermove: choose, onclick: choose },
      paths,
      h("path", { class: "chosen", d: outline(related, span) }),
    ),
  );
}

/** @param {Attempt} attempt */
function describe(attempt) {
  const { node, what, holder, task, stage, to, start_s, end_s, outcome } = attempt;
  const subject = what === "partial" ? "A partial result" : `Task ${task} of ${holder}`;
  const deed = isTransfer(attempt)
    ? `${bytes(attempt.bytes)} from ${node} to ${to ?? "its reducer"}`
    : `${what === "backup" ? "backed up" : "run"} on ${node}`;
  const when = ` · stage ${stage} · at ${duration(start_s)} for ${duration(end_s - start_s)} · ${outcome}`;
  return [`${subject}, ${deed}`, soft(when)];
}

function legend() {
  const entries = Object.entries(KINDS).map(([style, name]) => h("span", {}, h("i", { class: style }), name));
  return h("span", { class: "key" }, entries);
}
