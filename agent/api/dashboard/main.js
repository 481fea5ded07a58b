// The frame of the page, and which view the address asks for: #fleet, #fleet/NODE, #links, #jobs, #jobs/JOB or #sql.

import { session, setToken } from "./agent.js";
import { alerts, liveness } from "./alerts.js";
import { h, mount, redraw } from "./dom.js";
import { fleetView } from "./fleet_view.js";
import { jobsView } from "./jobs_view.js";
import { linksView } from "./links_view.js";
import { nodeView } from "./node_view.js";
import { signIn } from "./sign_in.js";
import { sqlView } from "./sql_view.js";
import { statusFeed } from "./status_feed.js";
import { button } from "./widgets.js";

/** @type {{path: string, title: string, show: (status: Status, subject: string) => Content}[]} */
const VIEWS = [
  { path: "fleet", title: "Fleet", show: (status, node) => (node ? nodeView(status, node) : fleetView(status)) },
  { path: "links", title: "Links", show: linksView },
  { path: "jobs", title: "Jobs", show: jobsView },
  { path: "sql", title: "SQL", show: sqlView },
];

function route() {
  // Unlike decodeURIComponent, this takes a mangled address without an error.
  const [path, ...subject] = (new URLSearchParams(`at=${location.hash.slice(1)}`).get("at") ?? "").split("/");
  return { view: VIEWS.find((view) => view.path === path) ?? VIEWS[0], subject: subject.join("/") };
}

/** @param {Content[]} content */
function topBar(...content) {
  const brand = h("a", { class: "brand", href: "#fleet" }, h("img", { src: "icon.svg", alt: "gridfold" }));
  return h("div", { class: "bar" }, brand, content);
}

function page() {
  const feed = statusFeed();
  if (!session.token) return [h("header", { id: "top" }, topBar()), h("main", {}, signIn())];
  const status = feed.read();
  const { view, subject } = route();
  const tabs = VIEWS.map(({ path, title }) =>
    h("a", { href: `#${path}`, "aria-current": path === view.path && "page" }, title),
  );
  const signOut = button("Sign out", () => setToken(""), { class: "plain minor" });
  document.title = `${subject || view.title} · gridfold`;
  return [
    h("header", { id: "top" }, topBar(h("nav", {}, tabs), liveness(feed), signOut), alerts(feed)),
    h("main", { key: location.hash, class: feed.isLive ? "" : "stale" }, status && view.show(status, subject)),
  ];
}

/** A token comes after the #, which a browser sends to no server. It must not stay in the address. */
function takeToken() {
  const token = new URLSearchParams(location.hash.slice(1)).get("token");
  if (token === null) return;
  setToken(token);
  history.replaceState(null, "", "#fleet");
}

addEventListener("hashchange", () => {
  takeToken();
  scrollTo(0, 0);
  redraw();
});
takeToken();
mount(page);
setInterval(redraw, 1000); // Silence changes the page too.
