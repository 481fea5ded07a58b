// Turns an answer's rows into lines over time. Times are whole nanoseconds, which a Date or a double would round.

import { isNumeric } from "./answer.js";
import { groupBy } from "./collections.js";
import { compareNames } from "./format.js";

const STAMP = /^(.{19})(?:\.(\d{1,9}))?(?:Z|([+-])(\d\d):(\d\d)(?::(\d\d))?)$/;

/**
 * @typedef {{time: number, value: number, split: number}} Roles Places of columns; `split` is -1 for none.
 * @typedef {{stamp: string, time: bigint, value: number, text: Cell, line: Cell}} Point `value` is NaN for a gap.
 */

/**
 * The instant, and how far its clock is ahead of UTC.
 * @param {string} stamp In ISO 8601.
 */
export function parseStamp(stamp) {
  const [, clock, fraction = "", sign = "+", hours = 0, minutes = 0, seconds = 0] = STAMP.exec(stamp) ?? [];
  const offset = BigInt(`${sign}${Number(hours) * 3600 + Number(minutes) * 60 + Number(seconds)}`) * 1_000_000_000n;
  return { time: BigInt(Date.parse(`${clock}Z`)) * 1_000_000n + BigInt(fraction.padEnd(9, "0")) - offset, offset };
}

/**
 * Undefined where there is nothing to draw.
 * @param {Answer} answer
 * @returns {Roles | undefined}
 */
export function likelyRoles({ columns }) {
  const first = (/** @type {string} */ type) => columns.findIndex((column) => column.type === type);
  const value = first("DOUBLE") >= 0 ? first("DOUBLE") : columns.findIndex(isNumeric);
  const time = first("TIMESTAMP");
  return time < 0 || value < 0 ? undefined : { time, value, split: first("VARCHAR") };
}

/**
 * In order of name, each in order of time.
 * @param {Answer} answer
 * @param {Roles} roles
 */
export function linesOf({ columns, rows }, roles) {
  /** @type {Point[]} */
  const points = rows.flatMap((row) => {
    const [stamp, text] = [row[roles.time], row[roles.value]];
    if (stamp === null) return [];
    const value = Number.isFinite(Number(text ?? Number.NaN)) ? Number(text) : Number.NaN;
    const line = roles.split < 0 ? columns[roles.value].name : row[roles.split];
    return [{ stamp, time: parseStamp(stamp).time, value, text, line }];
  });
  points.sort((a, b) => Number(a.time - b.time));
  const lines = [...groupBy(points, (point) => point.line)].map(([name, own]) => ({
    name: name ?? "NULL",
    points: own,
  }));
  return lines.sort((a, b) => compareNames(a.name, b.name));
}
