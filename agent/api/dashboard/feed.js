// A value that is fetched again and again for as long as it is shown, and knows whether it is still current.

import { redraw } from "./dom.js";

const PATIENCE_MS = 5000; // An answer that is so much later than usual counts as lost.
const GIVE_UP_MS = 60_000; // The request is then made afresh, in case only its connection was swallowed.
const REST_FACTOR = 4; // The rest is so many times as long as the request, which spares a slow agent or link.
const MAX_REST_MS = 30_000;

/** @template Value */
export class Feed {
  /** @type {Value | undefined} */
  value;
  /** @type {unknown} Of the latest request. */
  error;
  answeredAt = 0;
  #askedAt = 0;
  #isAsking = false;
  #restingSince = 0;
  #restMs = 0;
  #tookMs = 0;
  #load;
  #intervalMs;

  /**
   * @param {(signal: AbortSignal) => Promise<Value>} load
   * @param {() => number} intervalMs The least time after a request, even one that failed; Infinity for no more.
   */
  constructor(load, intervalMs) {
    this.#load = load;
    this.#intervalMs = intervalMs;
  }

  /** The latest value. Only reading makes requests, so a view that is not shown costs nothing. */
  read() {
    if (!this.#isAsking && since(this.#restingSince) >= this.#restMs) this.#ask();
    return this.value;
  }

  get isLive() {
    return !this.error && since(this.answeredAt) < this.#restMs + this.#patienceMs;
  }

  /** A value can be neither live nor lost: for a moment after it has not been shown. */
  get isLost() {
    return Boolean(this.error) || (this.#isAsking && since(this.#askedAt) >= this.#patienceMs);
  }

  get #patienceMs() {
    return PATIENCE_MS + Math.min(this.#tookMs, PATIENCE_MS);
  }

  async #ask() {
    this.#isAsking = true;
    this.#askedAt = Date.now();
    const control = new AbortController();
    const giveUp = setTimeout(() => control.abort(), GIVE_UP_MS);
    try {
      this.value = await this.#load(control.signal);
      // One very late answer is an outage that has ended, and says nothing of the next.
      this.#tookMs = Math.min(since(this.#askedAt), this.answeredAt ? 2 * this.#tookMs + 100 : Infinity);
      this.error = undefined;
      this.answeredAt = Date.now();
    } catch (error) {
      this.error = error;
    }
    this.#restMs = Math.max(this.#intervalMs(), Math.min(REST_FACTOR * this.#tookMs, MAX_REST_MS));
    clearTimeout(giveUp);
    this.#isAsking = false;
    this.#restingSince = Date.now();
    if (Number.isFinite(this.#restMs)) setTimeout(redraw, this.#restMs);
    redraw();
  }
}

/**
 * By the wall clock, which unlike the monotonic one runs on while a laptop sleeps. A step back counts as time too.
 * @param {number} moment
 */
function since(moment) {
  return Math.abs(Date.now() - moment);
}
