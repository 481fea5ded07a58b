// A table that can be sorted, and shows a page of its rows at a time, however many there are.

import { clamp } from "./collections.js";
import { h } from "./dom.js";
import { compareNames, count } from "./format.js";
import { button } from "./widgets.js";

/** @typedef {{page: number, sortedBy: number, reversed: boolean}} Position */

/** @type {Map<string, Position>} By label, so that a user who comes back to a view finds it as it was. */
const positions = new Map();

/**
 * @template Row
 * @param {string} label Unique among the tables; also what a screen reader calls it.
 * @param {TableColumn<Row>[]} columns
 * @param {Row[]} rows
 * @param {{pageRows?: number, classOf?: (row: Row) => string}} options
 */
export function table(label, columns, rows, { pageRows = 25, classOf = () => "" } = {}) {
  const position = positions.get(label) ?? { page: 0, sortedBy: -1, reversed: false };
  positions.set(label, position);
  position.page = clamp(position.page, 0, Math.ceil(rows.length / pageRows) - 1);
  const first = position.page * pageRows;
  const shown = sorted(rows, columns[position.sortedBy]?.order, position.reversed).slice(first, first + pageRows);

  const headings = columns.map((column, place) => heading(column, place, position));
  const cells = (/** @type {Row} */ row) => columns.map((column) => h("td", { class: column.class }, column.cell(row)));
  const body = shown.map((row) => h("tr", { class: classOf(row) }, cells(row)));
  const whole = h("table", { "aria-label": label }, h("thead", {}, h("tr", {}, headings)), h("tbody", {}, body));
  return [
    h("div", { class: "scroll" }, whole),
    rows.length > pageRows && pager(position, first, first + shown.length, rows.length),
  ];
}

/**
 * Takes a table back to its first page.
 * @param {string} label
 */
export function rewind(label) {
  const position = positions.get(label);
  if (position) position.page = 0;
}

/**
 * Names rise and numbers fall, so that the first click shows the largest.
 * @template Row
 * @param {Row[]} rows
 * @param {TableColumn<Row>["order"]} order
 * @param {boolean} reversed
 */
function sorted(rows, order, reversed) {
  if (!order) return rows;
  const result = [...rows].sort((one, other) => {
    const [a, b] = [order(one), order(other)];
    return typeof a === "number" ? Number(b) - a : compareNames(a, String(b));
  });
  return reversed ? result.reverse() : result;
}

/** @template Row @param {TableColumn<Row>} column @param {number} place @param {Position} position */
function heading(column, place, position) {
  const isSorted = place === position.sortedBy;
  const rises = Boolean(column.class?.includes("number")) === position.reversed;
  const sort = () => Object.assign(position, { page: 0, sortedBy: place, reversed: isSorted && !position.reversed });
  return h(
    "th",
    { scope: "col", class: column.class, "aria-sort": isSorted && (rises ? "ascending" : "descending") },
    column.order ? h("button", { type: "button", onclick: sort }, column.title) : column.title,
  );
}

/** @param {Position} position @param {number} first @param {number} end @param {number} total */
function pager(position, first, end, total) {
  // A button that is really disabled would drop the keyboard's focus.
  return h(
    "footer",
    {},
    `${count(first + 1)} to ${count(end)} of ${count(total)}`,
    button("Previous", () => position.page--, { "aria-disabled": first === 0 }),
    button("Next", () => position.page++, { "aria-disabled": end === total }),
  );
}
