// Calls to the agent that served the page, and the token that they carry.

const TOKEN_KEY = "gridfold.token"; // In session storage, which is this tab's own and goes with it.

/** `token` is empty until the user has given one, and again once the agent has refused it. */
export const session = { token: sessionStorage.getItem(TOKEN_KEY) ?? "", refused: false };

/** @param {string} token */
export function setToken(token) {
  // Anything else is no token, and could not travel in a header.
  session.refused = !/^[!-~]*$/.test(token);
  session.token = session.refused ? "" : token;
  sessionStorage.setItem(TOKEN_KEY, session.token);
}

/** The agent answered, with an error. */
export class Refusal extends Error {
  /** @param {{code: string, message: string}} error */
  constructor({ code, message }) {
    super(message);
    this.code = code;
  }
}

/**
 * Posts `body`, or without one, gets. Rejects with a Refusal unless the answer is a success.
 * @param {string} endpoint
 * @param {object | null} body
 * @param {AbortSignal} [signal]
 */
export async function call(endpoint, body, signal) {
  const token = session.token;
  const response = await fetch(`v1/${endpoint}`, {
    method: body ? "POST" : "GET",
    headers: { Authorization: `Bearer ${token}`, ...(body && { "Content-Type": "application/json" }) },
    body: body && JSON.stringify(body),
    cache: "no-store",
    signal,
  });
  if (response.ok) return response;
  if (response.status === 401 && token === session.token) {
    setToken("");
    session.refused = true;
  }
  // A proxy's error page is not JSON.
  const answer = await response.json().catch(() => null);
  throw new Refusal(answer?.error ?? { code: "io", message: `HTTP status ${response.status}` });
}

/** @param {unknown} error What a call, or the reading of its answer, threw. */
export function explain(error) {
  return error instanceof Refusal ? error.message : "The agent did not answer, or its answer broke off.";
}
