// The console's work: runs a query or downloads its answer, one at a time, and keeps the outcome.

import { call } from "./agent.js";
import { readAnswer } from "./answer.js";
import { redraw } from "./dom.js";

const MAX_ROWS = 10_000; // That are kept for the table and the chart. A download has all.

export const work = {
  /** @type {{what: string, since: number, control: AbortController} | undefined} */
  current: undefined,
  /** @type {{query: Query, answer: Answer, seconds: number, at: number} | undefined} */
  result: undefined,
  /** @type {unknown} */
  error: undefined,
  note: "",
};

/** @param {Query} query */
export function run(query) {
  work.result = undefined;
  return perform("Running", async (signal) => {
    const began = performance.now();
    const answer = await readAnswer(await submit(query, "json", signal), MAX_ROWS);
    work.result = { query, answer, seconds: (performance.now() - began) / 1000, at: Date.now() };
  });
}

/**
 * Asks again, for all rows, in the agent's CSV that keeps a spreadsheet from running text.
 * @param {Query} query
 * @param {string} self The node that is asked.
 */
export function download(query, self) {
  return perform("Downloading", async (signal) => {
    const response = await submit(query, "spreadsheet", signal);
    const missing = decodeURIComponent(response.headers.get("Gridfold-Missing") ?? "");
    const link = document.createElement("a");
    link.href = URL.createObjectURL(await response.blob());
    link.download = `gridfold${query.local ? `-${self}` : ""}${missing && "-partial"}.csv`;
    link.click();
    URL.revokeObjectURL(link.href);
    work.note = `Saved ${link.download}${missing && `, which lacks ${missing.replaceAll(",", ", ")}`}.`;
  });
}

/** Hanging up ends the job on every node. */
export function cancel() {
  work.current?.control.abort();
}

/** @param {Query} query @param {string} format @param {AbortSignal} signal */
function submit(query, format, signal) {
  return call("jobs", { ...query, format }, signal);
}

/** @param {string} what @param {(signal: AbortSignal) => Promise<void>} deed */
async function perform(what, deed) {
  cancel();
  const control = new AbortController();
  Object.assign(work, { current: { what, since: Date.now(), control }, error: undefined, note: "" });
  const error = await deed(control.signal).catch((/** @type {unknown} */ thrown) => thrown);
  if (work.current?.control !== control) return;
  work.current = undefined;
  if (control.signal.aborted) work.note = "Cancelled.";
  else work.error = error;
  redraw();
}
