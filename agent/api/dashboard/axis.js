// Round places along an axis of numbers or of time, and how they are drawn.

import { h } from "./dom.js";

const SECOND = 1_000_000_000n;
const DAY = 86_400n * SECOND;
const MILLISECOND = 1_000_000n;
const MAX_TIME_TICKS = 8n;

const TIME_STEPS = [
  ...[0n, 1n, 2n, 3n, 4n, 5n, 6n, 7n, 8n].flatMap((power) => [1n, 2n, 5n].map((digit) => digit * 10n ** power)),
  ...[1n, 2n, 5n, 15n, 30n, 60n, 120n, 300n, 900n, 1800n].map((seconds) => seconds * SECOND),
  ...[1n, 2n, 3n, 6n, 12n, 24n, 48n, 168n, 336n].map((hours) => hours * 3600n * SECOND),
];
const MONTH_STEPS = [1, 3, 6, 12, 24, 60, 120, 600, 1200];

/**
 * Multiples of 1, 2 or 5 times a power of ten that enclose the range.
 * @param {number} low
 * @param {number} high
 */
export function roundNumbers(low, high, intervals = 5) {
  const size = Math.max(Math.abs(low), Math.abs(high)) || 1;
  const margin = high - low > size * 1e-12 ? 0 : size / 100; // Room for a line that is level, or all but.
  const rough = (high + margin) / intervals - (low - margin) / intervals;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * ([1, 2, 5].find((digit) => digit * power >= rough) ?? 10);
  const first = Math.floor((low - margin) / step);
  const length = Math.ceil((high + margin) / step) - first + 1;
  return Array.from({ length }, (_, place) => Number(((first + place) * step).toPrecision(15)));
}

/**
 * Both ends are nanoseconds since 1970 on the clock that the labels show.
 * @param {bigint} start
 * @param {bigint} end
 * @returns {Tick[]}
 */
export function timeTicks(start, end) {
  const step = TIME_STEPS.find((candidate) => (end - start) / candidate < MAX_TIME_TICKS);
  return (step ? multiples(start, end, step) : monthStarts(start, end)).map((time) => ({
    at: Number(time - start) / Number(end - start),
    label: timeLabel(time, step),
  }));
}

/** @param {bigint} time @param {bigint} step */
function remainder(time, step) {
  return ((time % step) + step) % step;
}

/** @param {bigint} time */
function dateOf(time) {
  return new Date(Number((time - remainder(time, MILLISECOND)) / MILLISECOND));
}

/** @param {bigint} start @param {bigint} end @param {bigint} step */
function multiples(start, end, step) {
  const times = [];
  for (let time = start + remainder(-start, step); time <= end; time += step) times.push(time);
  return times;
}

/** @param {bigint} start @param {bigint} end */
function monthStarts(start, end) {
  const [first, last] = [start, end].map(dateOf).map((date) => date.getUTCFullYear() * 12 + date.getUTCMonth());
  const step = MONTH_STEPS.find((months) => (last - first) / months < MAX_TIME_TICKS) ?? 1200;
  return multiples(BigInt(first), BigInt(last), BigInt(step))
    .map((month) => BigInt(Date.UTC(Number(month / 12n), Number(month % 12n))) * MILLISECOND)
    .filter((time) => time >= start);
}

/** @param {bigint} time @param {bigint | undefined} step Undefined for months. */
function timeLabel(time, step) {
  const date = dateOf(time);
  const iso = date.toISOString();
  if (!step) return iso.slice(0, 7);
  if (step < SECOND) {
    const digits = 10 - String(step).length;
    return `:${iso.slice(17, 19)}.${String(remainder(time, SECOND)).padStart(9, "0").slice(0, digits)}`;
  }
  if (step < 60n * SECOND) return iso.slice(11, 19);
  if (remainder(time, DAY) !== 0n) return iso.slice(11, 16);
  return date.toLocaleDateString("en-GB", { day: "numeric", month: "short", timeZone: "UTC" });
}

/**
 * Grid lines and their labels, over the box that holds them.
 * @param {"across" | "up"} direction
 * @param {Tick[]} ticks
 */
export function axis(direction, ticks) {
  const lines = ticks.map(({ at, label }) => h("div", { style: `--at: ${at * 100}%` }, h("span", {}, label)));
  return h("div", { class: `axis ${direction}`, "aria-hidden": true }, lines);
}

/**
 * Where the pointer is in the element that handles it, from 0 to 1.
 * @param {MouseEvent & {currentTarget: Element}} event
 */
export function pointerAt({ currentTarget, clientX, clientY }) {
  const box = currentTarget.getBoundingClientRect();
  return { x: (clientX - box.left) / box.width, y: (clientY - box.top) / box.height };
}

/**
 * Where an arrow, Home or End takes a cursor among so many places; undefined for another key.
 * @param {KeyboardEvent} event
 * @param {number} place -1 for none.
 * @param {number} places
 */
export function stepped(event, place, places) {
  const next = { ArrowLeft: place - 1, ArrowRight: place + 1, Home: 0, End: places - 1 }[event.key];
  if (next === undefined) return undefined;
  event.preventDefault();
  return Math.max(0, Math.min(next, places - 1));
}
