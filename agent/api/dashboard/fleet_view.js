// The whole fleet: who is up, who coordinates, how loaded each node is, and what they hold and collect.

import { groupBy, remembered, sum } from "./collections.js";
import { h } from "./dom.js";
import { bytes, compareNames, count, counted, duration, figure } from "./format.js";
import { holdingsOf, isMissing, loadOf, rateOf, roleOf, SOURCE_COLUMNS, sourcesOf, stateBadge } from "./nodes.js";
import { rewind, table } from "./table.js";
import { empty, gauge, nodeLink, panel, search, soft, tile } from "./widgets.js";

const NODES_WITHOUT_SEARCH = 12;

let filter = "";

/** @param {FleetNode} node */
const rowsOn = (node) => sum(holdingsOf(node), (held) => held.rows);
/** @param {FleetNode} node */
const bytesOn = (node) => sum(holdingsOf(node), (held) => held.bytes);
/** @param {FleetNode} node */
const urgency = (node) => (isMissing(node) ? 2 : Math.min(node.problems.length, 1));

const summarise = remembered((/** @type {Status} */ status) => {
  const byName = [...status.nodes].sort((a, b) => compareNames(a.name, b.name));
  const holdings = byName.flatMap((node) => holdingsOf(node).map((held) => ({ ...held, node })));
  const tables = [...groupBy(holdings, (held) => held.name)].map(([name, shares]) => ({
    name,
    nodes: shares.length,
    rows: sum(shares, (held) => held.rows),
    bytes: sum(shares, (held) => held.bytes),
    missingRows: sum(shares, (held) => (isMissing(held.node) ? held.rows : 0)),
  }));
  return {
    nodes: [...byName].sort((a, b) => urgency(b) - urgency(a)),
    tables: tables.sort((a, b) => b.rows - a.rows),
    sources: byName.flatMap(sourcesOf),
    faults: byName.flatMap((node) => node.problems.map((text) => ({ node: node.name, text }))),
  };
});
/** @typedef {ReturnType<typeof summarise>} Summary */

/** @param {Status} status */
export function fleetView(status) {
  const summary = summarise(status);
  return [
    h("h1", { class: "unseen" }, "Fleet"),
    h("div", { class: "tiles" }, nodesTile(status), coordinatorTile(status), dataTile(summary), sourcesTile(summary)),
    summary.faults.length > 0 && faultsPanel(summary),
    nodesPanel(status, summary),
    h("div", { class: "pair" }, tablesPanel(summary), sourcesPanel(summary)),
  ];
}

/** @param {Status} status */
function nodesTile(status) {
  const holders = status.nodes.filter((node) => node.role !== "client");
  const missing = holders.filter(isMissing).length;
  const value = [count(holders.length - missing), soft(` of ${count(holders.length)}`)];
  return missing > 0
    ? tile("Nodes up", value, `${count(missing)} missing`, "bad")
    : tile("Nodes up", value, "none is missing");
}

/** @param {Status} status */
function coordinatorTile({ coordinator, nodes, term }) {
  const voters = nodes.filter((node) => node.voter);
  if (voters.length === 0) return tile("Coordinator", "none", "this node is in no cluster");
  const detail = `term ${term} · ${voters.filter((node) => node.up).length} of ${counted(voters.length, "voter")} up`;
  return coordinator ? tile("Coordinator", nodeLink(coordinator), detail) : tile("Coordinator", "none", detail, "bad");
}

/** @param {Summary} summary */
function dataTile({ tables }) {
  const size = bytes(sum(tables, (one) => one.bytes));
  return tile("Rows", count(sum(tables, (one) => one.rows)), `${size} in ${counted(tables.length, "table")}`);
}

/** @param {Summary} summary */
function sourcesTile({ sources }) {
  const working = sources.filter((source) => source.node.up && !source.fault).length;
  const detail = `from ${working < sources.length ? `${count(working)} of ` : ""}${counted(sources.length, "source")}`;
  return tile("Collecting", [figure(sum(sources, rateOf)), soft(" readings/s")], detail);
}

/** @param {Summary} summary */
function faultsPanel({ faults }) {
  /** @type {TableColumn<Summary["faults"][0]>[]} */
  const columns = [
    { title: "Node", cell: (fault) => nodeLink(fault.node) },
    { title: "Fault", cell: (fault) => fault.text, class: "prose" },
  ];
  const more = soft(h("code", {}, "gridfold doctor"), " checks more");
  return panel("Needs attention", more, table("Faults", columns, faults, { pageRows: 5 }));
}

/** @param {Status} status @param {Summary} summary */
function nodesPanel(status, { nodes }) {
  const wanted = filter.trim().toLowerCase();
  const found = nodes.filter((node) => `${node.name} ${node.site ?? ""} ${node.role}`.toLowerCase().includes(wanted));
  const finder = search("Name, site or role", filter, (text) => {
    filter = text;
    rewind("Nodes");
  });
  return panel(
    "Nodes",
    (nodes.length > NODES_WITHOUT_SEARCH || filter !== "") && finder,
    table("Nodes", nodeColumns(status), found, { classOf: (node) => (isMissing(node) ? "missing" : "") }),
    found.length === 0 && empty("No node matches."),
  );
}

/** @param {Status} status @returns {TableColumn<FleetNode>[]} */
function nodeColumns(status) {
  /** @type {(title: string, part: "cpu" | "memory" | "disk", style: string) => TableColumn<FleetNode>} */
  const load = (title, part, style) => ({
    title,
    cell: (node) => gauge(loadOf(node)?.[part]),
    order: (node) => loadOf(node)?.[part] ?? -1,
    class: style,
  });
  return [
    {
      title: "Node",
      cell: (node) => [nodeLink(node.name), node.site && h("span", { class: "soft minor" }, ` ${node.site}`)],
      order: (node) => node.name,
    },
    { title: "State", cell: stateBadge },
    { title: "Role", cell: (node) => roleOf(node, status), class: "minor" },
    load("CPU", "cpu", "number"),
    load("Memory", "memory", "number minor"),
    load("Disk busy", "disk", "number minor"),
    {
      title: "Delay",
      cell: ({ up, access }) => (up && access ? duration(access.rtt_ms / 1000) : soft("–")),
      order: (node) => node.access?.rtt_ms ?? -1,
      class: "number minor",
    },
    { title: "Rows", cell: (node) => count(rowsOn(node)), order: rowsOn, class: "number" },
    {
      title: "Size",
      cell: (node) => (node.tables ? bytes(bytesOn(node)) : soft("–")),
      order: bytesOn,
      class: "number minor",
    },
  ];
}

/** @param {Summary} summary */
function tablesPanel({ tables }) {
  /** @type {TableColumn<Summary["tables"][0]>[]} */
  const columns = [
    { title: "Table", cell: (one) => one.name, order: (one) => one.name },
    { title: "Nodes", cell: (one) => count(one.nodes), class: "number minor" },
    { title: "Rows", cell: (one) => count(one.rows), order: (one) => one.rows, class: "number" },
    {
      title: "On missing nodes",
      cell: (one) => h("span", { class: one.missingRows > 0 ? "bad" : "soft" }, count(one.missingRows)),
      class: "number",
    },
    { title: "Size", cell: (one) => bytes(one.bytes), order: (one) => one.bytes, class: "number minor" },
  ];
  const none = empty("No table yet. ", h("code", {}, "gridfold import"), " or a source makes one.");
  return panel("Tables", null, tables.length > 0 ? table("Tables", columns, tables, { pageRows: 10 }) : none);
}

/** @param {Summary} summary */
function sourcesPanel({ sources }) {
  /** @type {typeof SOURCE_COLUMNS} */
  const columns = [
    { title: "Node", cell: (source) => nodeLink(source.node.name), order: (source) => source.node.name },
    ...SOURCE_COLUMNS,
  ];
  const none = empty("No node has a source in its ", h("code", {}, "gridfold.toml"), ".");
  return panel("Sources", null, sources.length > 0 ? table("Sources", columns, sources, { pageRows: 10 }) : none);
}
