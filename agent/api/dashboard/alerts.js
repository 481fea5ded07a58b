// The banners that stay above every view: a lost agent, missing nodes, no coordinator.

import { Refusal } from "./agent.js";
import { h } from "./dom.js";
import { clock, counted, duration, listed } from "./format.js";
import { isMissing } from "./nodes.js";
import { nodeLink } from "./widgets.js";

/** @typedef {import("./feed.js").Feed<Status>} StatusFeed */

/** @param {StatusFeed} feed */
export function alerts(feed) {
  const status = feed.isLive ? feed.value : undefined;
  return h(
    "div",
    { id: "alerts", role: "alert" },
    feed.isLost && lostAgent(feed),
    status && missingNodes(status),
    status && noCoordinator(status),
  );
}

/**
 * A word for the top bar.
 * @param {StatusFeed} feed
 */
export function liveness(feed) {
  if (feed.isLost) return h("span", { id: "liveness", class: "bad" }, "Not live");
  if (!feed.isLive) return h("span", { id: "liveness" }, "Connecting");
  return h("span", { id: "liveness", class: "good" }, "Live", h("span", { class: "minor" }, `via ${feed.value?.self}`));
}

/** @param {string} tone @param {Content} headline @param {Content[]} detail */
function banner(tone, headline, ...detail) {
  return h("p", { class: `banner ${tone}` }, h("strong", {}, headline), " ", detail);
}

/** @param {StatusFeed} feed */
function lostAgent({ value, error, answeredAt }) {
  // A screen reader would announce the banner again each second.
  const age = h("span", { "aria-hidden": true }, `, ${duration(Math.round((Date.now() - answeredAt) / 1000))} ago`);
  return banner(
    "lost",
    `No contact with the agent${value ? ` on ${value.self}` : ""}.`,
    error instanceof Refusal && `It says: ${error.message}. `,
    value && ["Nothing here is live: it is from ", clock(answeredAt), age, ". "],
    "Trying again.",
  );
}

/** @param {Status} status */
function missingNodes(status) {
  const names = status.nodes.filter(isMissing).map((node) => node.name);
  if (names.length === 0) return null;
  const headline = [`${counted(names.length, "node")} missing: `, listed(names, nodeLink), "."];
  return banner("bad", headline, `A query that needs ${names.length === 1 ? "it" : "them"} fails, or is partial.`);
}

/** @param {Status} status */
function noCoordinator(status) {
  const isAlone = status.nodes.length === 1;
  if (status.coordinator !== null || isAlone) return null;
  return banner("warn", "No coordinator.", `This is only what ${status.self} knows by itself. Nodes go on collecting.`);
}
