// Keeps the list of jobs, and the attempts of one, up to date.

import { call } from "./agent.js";
import { remembered } from "./collections.js";
import { Feed } from "./feed.js";
import { paced } from "./status_feed.js";

const LIST_INTERVAL_MS = 2000;
const RUNNING_INTERVAL_MS = 1000;
// Once a job has ended, a node that has yet to tell its part is asked again after each of these, and then no more.
const ENDED_INTERVALS_MS = [3000, 20_000];

/**
 * Gives each row as an object. Unlike a query's, these numbers are small enough for JSON.parse.
 * @param {{about: string, job?: string, metered?: boolean}} inquiry
 * @param {AbortSignal} signal
 * @returns {Promise<{rows: any[], missing: string[]}>}
 */
async function inquire(inquiry, signal) {
  /** @type {Answer} */
  const { columns, rows, missing } = await (await call("inquiries", inquiry, signal)).json();
  return { rows: rows.map((row) => Object.fromEntries(row.map((cell, at) => [columns[at].name, cell]))), missing };
}

/** The newest first. */
export const jobsFeed = new Feed(
  async (signal) => {
    const { rows, missing } = await inquire({ about: "jobs" }, signal);
    return { jobs: /** @type {Job[]} */ (rows.reverse()), missing };
  },
  () => paced(LIST_INTERVAL_MS),
);

/**
 * Metered nodes are spared until the job has ended.
 * @param {string} job
 * @param {boolean} isRunning
 * @param {AbortSignal} signal
 */
async function loadProgress(job, isRunning, signal) {
  const [attempts, nodes] = await Promise.all([
    inquire({ about: "attempts", job, metered: !isRunning }, signal),
    isRunning ? inquire({ about: "nodes", job }, signal) : { rows: [] },
  ]);
  return {
    attempts: /** @type {Attempt[]} */ (attempts.rows),
    missing: attempts.missing,
    queued: /** @type {Map<string, number>} */ (new Map(nodes.rows.map((row) => [row.node, row.queued_tasks]))),
  };
}

export const progressFeed = remembered((/** @type {string} */ job) => {
  const retries = [...ENDED_INTERVALS_MS];
  let intervalMs = 0;
  const load = async (/** @type {AbortSignal} */ signal) => {
    const isRunning = jobsFeed.value?.jobs.find((one) => one.job === job)?.state === "running";
    intervalMs = isRunning ? RUNNING_INTERVAL_MS : (retries.shift() ?? Infinity);
    const progress = await loadProgress(job, isRunning, signal);
    const isWhole = progress.missing.length === 0 && progress.attempts.every(({ outcome }) => outcome !== "running");
    if (!isRunning && isWhole) intervalMs = Infinity;
    return progress;
  };
  return new Feed(load, () => paced(intervalMs));
});
