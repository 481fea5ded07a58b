// Keeps the fleet's status up to date, and sets the pace of all polling by the fleet's size.

import { call, session } from "./agent.js";
import { remembered } from "./collections.js";
import { Feed } from "./feed.js";

const STATUS_INTERVAL_MS = 2000;
const INTERVAL_MS_PER_NODE = 10; // A large fleet's status is megabytes, and a question about a job goes to every node.

/** @param {AbortSignal} signal @returns {Promise<Status>} */
async function loadStatus(signal) {
  return (await call("status", null, signal)).json();
}

const feedFor = remembered((/** @type {string} */ _token) => new Feed(loadStatus, () => paced(STATUS_INTERVAL_MS)));

/**
 * Each token starts afresh, with no error or status of the last.
 * @returns {Feed<Status>}
 */
export function statusFeed() {
  return feedFor(session.token);
}

/**
 * @param {number} intervalMs That suits a small fleet.
 * @returns {number}
 */
export function paced(intervalMs) {
  return Math.max(intervalMs, (statusFeed().value?.nodes.length ?? 0) * INTERVAL_MS_PER_NODE);
}
