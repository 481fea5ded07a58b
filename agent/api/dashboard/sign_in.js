// Asks for the token.

import { session, setToken } from "./agent.js";
import { h } from "./dom.js";
import { notice } from "./widgets.js";

export function signIn() {
  /** @type {Attributes["onsubmit"]} */
  const onsubmit = (event) => {
    event.preventDefault();
    setToken(String(new FormData(event.currentTarget).get("token")).trim());
  };
  return h(
    "form",
    { class: "panel sign-in", onsubmit },
    h("h1", {}, "Sign in"),
    h("p", { class: "soft" }, "On the agent's machine, ", h("code", {}, "gridfold api"), " prints the token."),
    h("div", { role: "alert" }, session.refused && notice("bad", "The agent refused that token.")),
    h("label", { for: "token" }, "Token"),
    h("input", { id: "token", name: "token", type: "password", required: true, autofocus: true }),
    h("button", { class: "primary" }, "Open the dashboard"),
  );
}
