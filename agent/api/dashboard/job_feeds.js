// Keeps the list of jobs, and the attempts of one, up to date.

import { call } from "./agent.js";
import { remembered } from "./collections.js";
import { Feed } from "./feed.js";

const LIST_INTERVAL_MS = 1500;
const RUNNING_INTERVAL_MS = 500;
const ENDED_INTERVAL_MS = 10_000; // While a node has yet to tell its part of a job that has ended.

/**
 * Gives each row as an object. Unlike a query's, these numbers are small enough for JSON.parse.
 * @param {{about: string, job?: string}} inquiry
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
  () => LIST_INTERVAL_MS,
);

/** @param {string} job @param {AbortSignal} signal */
async function loadProgress(job, signal) {
  const isRunning = jobsFeed.value?.jobs.find((one) => one.job === job)?.state === "running";
  const [attempts, nodes] = await Promise.all([
    inquire({ about: "attempts", job }, signal),
    isRunning ? inquire({ about: "nodes", job }, signal) : { rows: [] },
  ]);
  return {
    attempts: /** @type {Attempt[]} */ (attempts.rows),
    missing: attempts.missing,
    queued: /** @type {Map<string, number>} */ (new Map(nodes.rows.map((row) => [row.node, row.queued_tasks]))),
    isRunning: isRunning || attempts.rows.some((attempt) => attempt.outcome === "running"),
  };
}

export const progressFeed = remembered(
  (/** @type {string} */ job) =>
    new Feed(
      (signal) => loadProgress(job, signal),
      ({ isRunning, missing }) => (isRunning ? RUNNING_INTERVAL_MS : missing.length > 0 ? ENDED_INTERVAL_MS : Infinity),
    ),
);
