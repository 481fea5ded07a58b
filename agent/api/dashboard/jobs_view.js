// The fleet's jobs, under the progress of one: that which the address names, or else the newest.

import { explain } from "./agent.js";
import { remembered, sum } from "./collections.js";
import { h } from "./dom.js";
import { bytes, clock, count, duration, listed } from "./format.js";
import { gantt } from "./gantt.js";
import { totalsOf } from "./gantt_layout.js";
import { jobsFeed, progressFeed } from "./job_feeds.js";
import { table } from "./table.js";
import { badge, empty, nodeLink, notice, panel, soft } from "./widgets.js";

/** @type {Record<string, string>} */
const TONES = { running: "busy", done: "good", failed: "bad" };

/** @type {TableColumn<Job>[]} */
const COLUMNS = [
  { title: "Job", cell: ({ job }) => h("a", { href: `#jobs/${encodeURIComponent(job)}` }, job) },
  { title: "State", cell: (job) => badge(job.state, TONES[job.state]), order: (job) => job.state },
  { title: "Started", cell: (job) => clock(job.started), order: (job) => job.started, class: "minor" },
  { title: "Took", cell: (job) => duration(job.seconds), order: (job) => job.seconds, class: "number" },
  { title: "Rows", cell: (job) => (job.rows === null ? soft("–") : count(job.rows)), class: "number minor" },
  { title: "Queue", cell: (job) => job.queue, order: (job) => job.queue, class: "minor" },
  { title: "Request", cell: (job) => h("code", {}, requestOf(job)), class: "clipped minor" },
];

const totalsFor = remembered(totalsOf);

/** @param {Job} job */
const requestOf = ({ request }) => request?.replace(/^sql /, "");

/** @param {Status} status @param {string} name */
export function jobsView(status, name) {
  // Each job that is shown costs every node a message, which a page left open must not spend from a metered link.
  const metered = new Set(status.nodes.filter((node) => node.allowance).map((node) => node.name));
  const mayFollow = metered.size === 0;
  const { jobs, missing } = jobsFeed.read() ?? { jobs: undefined, missing: [] };
  const shown = jobs?.find((job) => job.job === name || (name === "" && mayFollow));
  const classOf = (/** @type {Job} */ job) => (job === shown ? "current" : "");
  const list = jobs?.length ? table("Jobs", COLUMNS, jobs, { pageRows: 10, classOf }) : empty("No job has run yet.");
  const follow = name ? h("a", { href: "#jobs" }, "Follow the newest job") : soft("following the newest job");
  const hint = soft(shown ? "running and recent" : "choose one to see its tasks");
  return [
    h("h1", { class: "unseen" }, "Jobs"),
    current(
      jobsFeed,
      jobs && name && !shown && notice("warn", `No node that answered remembers the job ${name}.`),
      shown && jobPanel(shown, mayFollow && follow, metered),
      jobs && panel("Jobs", jobs.length > 0 && hint, silent(missing, "jobs", metered), list),
    ),
  ];
}

/**
 * Marks what a feed has brought as stale, unless it is live.
 * @param {{isLive: boolean, isLost: boolean, error: unknown}} feed
 * @param {Content[]} content
 */
function current({ isLive, isLost, error }, ...content) {
  return [
    isLost && notice("bad", h("strong", {}, "Not live. "), explain(error)),
    h("div", { class: isLive ? "stack" : "stack stale" }, content),
  ];
}

/** @param {string[]} missing @param {string} what @param {Set<string>} spared The nodes that were not asked. */
function silent(missing, what, spared) {
  /** @type {(nodes: string[], tone: string, why: string) => Content} */
  const note = (nodes, tone, why) =>
    nodes.length > 0 &&
    notice(tone, listed(nodes, nodeLink), `${why}, so ${nodes.length === 1 ? "its" : "their"} ${what} are not shown.`);
  const [unasked, mute] = [true, false].map((wanted) => missing.filter((name) => spared.has(name) === wanted));
  return [note(mute, "bad", " did not answer"), note(unasked, "", " must save metered traffic")];
}

/** @param {Job} job @param {Content} aside @param {Set<string>} metered */
function jobPanel(job, aside, metered) {
  const feed = progressFeed(job.job);
  const progress = feed.read();
  const none = empty(job.state === "running" ? "No task has started yet." : "No node remembers a task of this job.");
  return panel(
    [job.job, " ", badge(job.state, TONES[job.state])],
    aside,
    h("pre", { class: "request" }, requestOf(job)),
    job.error && notice(job.state === "failed" ? "bad" : "", h("pre", {}, job.error)),
    current(
      feed,
      progress && [
        totals(job, progress.attempts, progress.queued),
        silent(progress.missing, "tasks", job.state === "running" ? metered : new Set()),
        progress.attempts.length > 0 ? gantt(progress.attempts, progress.queued) : none,
      ],
    ),
  );
}

/** @param {Job} job @param {Attempt[]} attempts @param {Map<string, number>} queued */
function totals(job, attempts, queued) {
  const { done, away, backups, backupsWon, inputBytes, partialBytes } = totalsFor(attempts);
  const waiting = sum([...queued.values()], (tasks) => tasks);
  /** @type {[string, Content][]} */
  const figures = [
    [job.state === "running" ? "Running for" : "Took", duration(job.seconds)],
    ["Tasks done", [count(done), waiting > 0 && soft(` ${count(waiting)} queued`)]],
    ["Run elsewhere", count(away)],
    ["Backups", [count(backups), backups > 0 && soft(` ${count(backupsWon)} won`)]],
    ["Input moved", bytes(inputBytes)],
    ["Results sent", bytes(partialBytes)],
  ];
  return h(
    "dl",
    { class: "totals" },
    figures.map(([name, value]) => h("div", {}, h("dt", {}, name), h("dd", {}, value))),
  );
}
