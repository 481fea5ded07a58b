// The SQL console: the editor, and an answer with its coverage, its chart and its table.

import { explain, Refusal } from "./agent.js";
import { isNumeric } from "./answer.js";
import { remembered } from "./collections.js";
import { h } from "./dom.js";
import { clock, count, counted, duration, listed } from "./format.js";
import { holdingsOf } from "./nodes.js";
import { cancel, download, run, work } from "./query.js";
import { rewind, table } from "./table.js";
import { timeChart } from "./time_chart.js";
import { badge, button, checkbox, empty, nodeLink, notice, panel, soft } from "./widgets.js";

const DRAFT_KEY = "gridfold.sql";
const MAX_SUGGESTED_TABLES = 8;
const MAX_CELL_CHARACTERS = 1000; // Shown of one text. A download has all of it.

/** @type {Query} */
const draft = { sql: sessionStorage.getItem(DRAFT_KEY) ?? "", partial: false, local: false };

/** The largest first. */
const tableNames = remembered((/** @type {Status} */ status) => {
  const holdings = status.nodes.flatMap(holdingsOf).sort((a, b) => b.rows - a.rows);
  return [...new Set(holdings.map((held) => held.name))];
});

/**
 * A member may query only itself.
 * @param {Status} status
 */
function isMember({ nodes, self }) {
  return nodes.some((node) => node.name === self && node.role === "member");
}

/** @param {string} sql */
function edit(sql) {
  draft.sql = sql;
  sessionStorage.setItem(DRAFT_KEY, sql);
}

function submit() {
  rewind("Answer");
  if (draft.sql.trim() !== "") run({ ...draft });
}

/** @param {Status} status */
export function sqlView(status) {
  const { result, error } = work;
  if (isMember(status)) draft.local = true;
  return [
    h("h1", { class: "unseen" }, "SQL"),
    editor(status),
    h("div", { role: "alert", class: "stack" }, error !== undefined && failure(error), result && gaps(result.answer)),
    result && timeChart(result.answer),
    result && answerPanel(result, status.self),
  ];
}

/** @param {Status} status */
function editor(status) {
  const { current, note } = work;
  const text = h("textarea", {
    "aria-label": "Query",
    placeholder: "SELECT …",
    rows: Math.min(Math.max(draft.sql.split("\n").length + 1, 4), 20),
    spellcheck: "false",
    autocapitalize: "off",
    value: draft.sql,
    oninput: (event) => edit(event.currentTarget.value),
    onkeydown: (event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && submit(),
  });
  const progress = current && `${current.what}… ${count(Math.floor((Date.now() - current.since) / 1000))} s`;
  const actions = h(
    "div",
    { class: "actions" },
    button("Run", submit, { class: "primary", title: "Ctrl+Enter" }),
    button("Cancel", cancel, { "aria-disabled": !current }),
    isMember(status) ? soft(`${status.self} is a member, so it answers from its own readings alone.`) : reach(status),
    h("span", { class: "soft", role: "status" }, progress ?? note),
  );
  return panel("Query", suggestions(tableNames(status)), text, actions);
}

/** @param {Status} status */
function reach(status) {
  return [
    checkbox("Answer without missing nodes", draft.partial, (partial) => Object.assign(draft, { partial })),
    checkbox(`Ask this node alone (${status.self})`, draft.local, (local) => Object.assign(draft, { local })),
  ];
}

/** @param {string[]} names */
function suggestions(names) {
  /** @type {(label: string, sql: string) => Tag} */
  const example = (label, sql) => button(label, () => edit(sql), { class: "chip", title: sql });
  const quoted = (/** @type {string} */ name) => (/^[a-z_]\w*$/.test(name) ? name : `"${name.replaceAll('"', '""')}"`);
  const perHour = (/** @type {string} */ name) =>
    `SELECT date_trunc('hour', ts) AS hour, node, count(*) AS readings\nFROM ${quoted(name)} GROUP BY 1, 2 ORDER BY 1`;
  return [
    soft("Start from"),
    names.slice(0, MAX_SUGGESTED_TABLES).map((name) => example(name, `SELECT * FROM ${quoted(name)} LIMIT 100`)),
    names.length > 0 && example("rows an hour", perHour(names[0])),
    example("all tables", "SHOW TABLES"),
  ];
}

/** @param {unknown} error */
function failure(error) {
  const retry = () => {
    draft.partial = true;
    submit();
  };
  const lacksNode = error instanceof Refusal && error.code === "missing_node" && !draft.partial;
  return notice("bad", h("pre", {}, explain(error)), lacksNode && button("Answer from the rest", retry));
}

/** @param {Answer} answer */
function gaps({ missing, missing_since = {}, stand_ins = {} }) {
  const [times, copies] = [new Map(Object.entries(missing_since)), new Map(Object.entries(stand_ins))];
  const show = (/** @type {string} */ name) => {
    const [since, copy] = [times.get(name), copies.get(name)];
    const standIn = copy && ` (its copy on ${copy.keeper} stands in, as of ${clock(copy.as_of)})`;
    return [nodeLink(name), since && ` since ${clock(since)}`, standIn];
  };
  return (
    missing.length > 0 && notice("bad", h("strong", {}, "Partial answer. "), "Missing: ", listed(missing, show), ".")
  );
}

/** @param {NonNullable<typeof work.result>} result @param {string} self */
function answerPanel({ query, answer, seconds, at }, self) {
  const { columns, rows, missing, cut } = answer;
  const whole = query.local ? badge("this node only", "warn") : badge("complete", "good");
  const coverage = missing.length > 0 ? badge("partial", "bad") : cut ? badge("cut short", "warn") : whole;
  const shown = columns.map((column, place) => ({
    title: [column.name, h("small", {}, column.type.toLowerCase())],
    cell: (/** @type {Cell[]} */ row) => cellText(row[place]),
    class: isNumeric(column) ? "value number" : "value",
  }));
  return panel(
    [`${cut ? "The first " : ""}${counted(rows.length, "row")} `, coverage],
    [soft(`in ${duration(seconds)}, at ${clock(at)}`), button("Download CSV", () => download(query, self))],
    cut && notice("warn", "There are more rows than the table and the chart show. The download has them all."),
    table("Answer", shown, rows, { pageRows: 50 }),
    rows.length === 0 && empty("No row matches."),
  );
}

/** @param {Cell} cell */
function cellText(cell) {
  if (cell === null) return h("i", { class: "soft" }, "NULL");
  const rest = cell.length - MAX_CELL_CHARACTERS;
  return rest > 0 ? [cell.slice(0, MAX_CELL_CHARACTERS), soft(`… and ${count(rest)} more`)] : cell;
}
