// Arranges a job's attempts in a lane for each node, with as many tracks as it had runs or transfers at once.

import { groupBy, least, sum } from "./collections.js";
import { compareNames } from "./format.js";

// Beyond these, bars overlap.
const MAX_RUN_TRACKS = 16;
const MAX_TRANSFER_TRACKS = 4;
const UNSEEN_OVERLAP = 0.001; // Of the whole chart: about a pixel, which opens no further track.
// In pixels.
const RUNS_HEIGHT = 26;
const MIN_RUN_PITCH = 8;
const TRANSFER_PITCH = 7;
const GAP = 2;

/**
 * @typedef {{attempt: Attempt, y: number, height: number}} Bar
 * @typedef {{node: string, bars: Bar[], height: number, end_s: number}} Lane
 */

/** @param {Attempt} attempt */
export function isTransfer({ what }) {
  return what === "input" || what === "partial";
}

/**
 * An input is drawn where it arrives, next to the run that waits for it.
 * @param {Attempt} attempt
 */
function laneOf(attempt) {
  return attempt.what === "input" && attempt.to ? attempt.to : attempt.node;
}

/**
 * In order of name.
 * @param {Attempt[]} attempts In order of their start.
 * @returns {Lane[]}
 */
export function lanesOf(attempts) {
  const slack = UNSEEN_OVERLAP * attempts.reduce((end, attempt) => Math.max(end, attempt.end_s), 0);
  const lanes = [...groupBy(attempts, laneOf)].map(([node, own]) => {
    const runs = intoTracks(
      own.filter((attempt) => !isTransfer(attempt)),
      MAX_RUN_TRACKS,
      slack,
    );
    const transfers = intoTracks(own.filter(isTransfer), MAX_TRANSFER_TRACKS, slack);
    const pitch = Math.max(Math.floor(RUNS_HEIGHT / runs.length), MIN_RUN_PITCH);
    const below = pitch * runs.length;
    return {
      node,
      bars: [...barsOf(runs, 0, pitch), ...barsOf(transfers, below, TRANSFER_PITCH)],
      height: below + transfers.length * TRANSFER_PITCH - GAP,
      end_s: least(own, (attempt) => -attempt.end_s).end_s,
    };
  });
  return lanes.sort((a, b) => compareNames(a.node, b.node));
}

/**
 * At least one track.
 * @param {Attempt[]} attempts
 * @param {number} maxTracks
 * @param {number} slack The seconds by which neighbours may overlap.
 */
function intoTracks(attempts, maxTracks, slack) {
  /** @type {Attempt[][]} */
  const tracks = [[]];
  const freeAt = (/** @type {Attempt[]} */ track) => track.at(-1)?.end_s ?? 0;
  for (const attempt of attempts) {
    const free = tracks.find((track) => freeAt(track) <= attempt.start_s + slack);
    if (free || tracks.length === maxTracks) (free ?? least(tracks, freeAt)).push(attempt);
    else tracks.push([attempt]);
  }
  return tracks;
}

/** @param {Attempt[][]} tracks @param {number} top @param {number} pitch */
function barsOf(tracks, top, pitch) {
  return tracks.flatMap((track, place) =>
    track.map((attempt) => ({ attempt, y: top + place * pitch, height: pitch - GAP })),
  );
}

/** @param {Attempt[]} attempts */
export function totalsOf(attempts) {
  /** @type {(what: string) => Attempt[]} */
  const all = (what) => attempts.filter((attempt) => attempt.what === what);
  const done = attempts.filter((attempt) => !isTransfer(attempt) && attempt.outcome === "done");
  return {
    done: done.length,
    away: done.filter((attempt) => attempt.holder !== attempt.node).length,
    backups: all("backup").length,
    backupsWon: done.filter((attempt) => attempt.what === "backup").length,
    inputBytes: sum(all("input"), (attempt) => attempt.bytes),
    partialBytes: sum(all("partial"), (attempt) => attempt.bytes),
  };
}
