// One node: its load, its data, its sources and its links.

import { h } from "./dom.js";
import { bytes, clock, count, counted, duration, rate } from "./format.js";
import { holdingsOf, loadOf, roleOf, SOURCE_COLUMNS, sourcesOf, stateBadge } from "./nodes.js";
import { table } from "./table.js";
import { empty, facts, gauge, nodeLink, notice, panel, soft } from "./widgets.js";

/** @param {Status} status @param {string} name */
export function nodeView(status, name) {
  const node = status.nodes.find((one) => one.name === name);
  if (!node) return empty(`The fleet has no node ${name}. `, h("a", { href: "#fleet" }, "See all nodes"));
  const { gap } = node;
  const panels = [loadPanel(node), machinePanel(node), dataPanel(node), sourcesPanel(node), linksPanel(node, status)];
  return [
    h("div", { class: "title" }, h("h1", {}, name), stateBadge(node), h("span", {}, roleOf(node, status))),
    !node.up && notice("bad", `${name} is not being heard. What follows is the last that is known of it.`),
    node.problems.map((problem) => notice("warn", problem)),
    gap &&
      notice("", `It was restored from a backup, and may lack readings from ${clock(gap.from)} to ${clock(gap.to)}.`),
    h("div", { class: node.up ? "pair" : "pair stale" }, panels, copiesPanel(node)),
  ];
}

/** @param {FleetNode} node */
function loadPanel(node) {
  const load = loadOf(node);
  const { disk, allowance } = node;
  /** @type {(used: number, whole: number) => Content} */
  const part = (used, whole) => [gauge(used / whole), soft(` ${bytes(used)} of ${bytes(whole)}`)];
  return panel(
    "Load",
    soft("of the whole machine"),
    facts([
      ["CPU", gauge(load?.cpu)],
      ["Memory", gauge(load?.memory)],
      ["Disk busy", gauge(load?.disk)],
      ["Quota", disk && disk.quota_bytes > 0 && part(disk.used_bytes, disk.quota_bytes)],
      ["Month's traffic", allowance && part(allowance.spent_bytes, allowance.cap_bytes)],
      ["Disk free", disk && bytes(disk.free_bytes)],
    ]),
  );
}

/** @param {FleetNode} node */
function machinePanel(node) {
  const speeds = Object.entries({ base: node.calibrated_mb_s ?? 0, ...node.speeds_mb_s }).filter(([, speed]) => speed);
  const ahead = Math.round(node.clock_ahead_s ?? 0);
  return panel(
    "Machine",
    null,
    facts([
      ["Address", node.address || "none; it only dials out"],
      ["Site", node.site],
      ["Runs", node.slots && `${counted(node.slots, "task")} at a time`],
      ["Speed", speeds.map(([kind, speed]) => `${kind} ${rate(speed)}`).join(", ")],
      ["Clock", ahead !== 0 && `${duration(Math.abs(ahead))} ${ahead > 0 ? "ahead of" : "behind"} the coordinator's`],
    ]),
  );
}

/** @param {FleetNode} node */
function dataPanel(node) {
  /** @type {TableColumn<Holding>[]} */
  const columns = [
    { title: "Table", cell: (held) => held.name },
    { title: "Copies", cell: (held) => held.copying || (held.copies > 1 ? "current" : soft("none")), class: "prose" },
    { title: "Rows", cell: (held) => count(held.rows), class: "number" },
    { title: "Size", cell: (held) => (node.tables ? bytes(held.bytes) : soft("–")), class: "number" },
  ];
  const held = holdingsOf(node);
  return panel("Data", null, held.length > 0 ? table("Data", columns, held) : empty("It holds no table."));
}

/** @param {FleetNode} node */
function sourcesPanel(node) {
  const sources = sourcesOf(node);
  return panel(
    "Sources",
    null,
    sources.length > 0 ? table("Its sources", SOURCE_COLUMNS, sources) : empty("It has no source."),
    sources.map(({ name, last_reject }) => last_reject && empty(`${name} last rejected: ${last_reject}`)),
  );
}

/** @param {FleetNode} node @param {Status} status */
function linksPanel({ name, access }, status) {
  /** @type {TableColumn<Link>[]} */
  const columns = [
    { title: "To", cell: (link) => nodeLink(link.to), order: (link) => link.to },
    {
      title: "Round trip",
      cell: (link) => duration(link.rtt_ms / 1000),
      order: (link) => link.rtt_ms,
      class: "number",
    },
    { title: "Bandwidth", cell: (link) => (link.mb_s === null ? soft("–") : rate(link.mb_s)), class: "number" },
  ];
  const links = status.links.filter((link) => link.from === name);
  return panel(
    "Measured links",
    access && soft(`about ${rate(access.up_mb_s)} up, ${rate(access.down_mb_s)} down`),
    links.length > 0 ? table("Links", columns, links, { pageRows: 10 }) : empty("It has measured no link."),
  );
}

/** @param {FleetNode} node */
function copiesPanel({ keeps = [] }) {
  /** @type {TableColumn<KeptCopy>[]} */
  const columns = [
    { title: "From", cell: (copy) => nodeLink(copy.node) },
    { title: "Table", cell: (copy) => copy.table },
    { title: "As of", cell: (copy) => clock(copy.as_of_s * 1000) },
    { title: "Rows", cell: (copy) => count(copy.rows), class: "number" },
    { title: "Size", cell: (copy) => bytes(copy.bytes), class: "number minor" },
  ];
  const none = empty("It keeps no copy for another node.");
  return panel("Copies that it keeps", null, keeps.length > 0 ? table("Copies", columns, keeps) : none);
}
