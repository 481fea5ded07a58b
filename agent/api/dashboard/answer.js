// Reads a table as the agent streams it: JSON with a row a line. Numbers stay text, since JSON.parse would round them.

const MAX_CHARACTERS = 20_000_000; // Of one answer, which a phone can hold. The rows beyond are not read.
const CELL = /"[^"\\]*(?:\\.[^"\\]*)*"|[^,[\]]+/g;

/** @param {{type: string}} column */
export function isNumeric({ type }) {
  return type === "BIGINT" || type === "DOUBLE";
}

/**
 * Hangs up, which ends the job, when there are more than `maxRows`. Rejects where the answer breaks off.
 * @param {Response} response
 * @param {number} maxRows
 * @returns {Promise<Answer>}
 */
export async function readAnswer(response, maxRows) {
  /** @type {Answer | undefined} */
  let answer;
  let characters = 0;
  for await (const line of linesOf(response)) {
    characters += line.length;
    if (!answer) answer = { ...JSON.parse(`${line}]}`), cut: false };
    else if (line.startsWith("]")) return answer;
    else if (answer.rows.length === maxRows || characters > MAX_CHARACTERS) return { ...answer, cut: true };
    else answer.rows.push((line.match(CELL) ?? []).map(cellOf));
  }
  throw new Error("the answer has no end");
}

/** @param {string} json @returns {Cell} */
function cellOf(json) {
  return json === "null" || json.startsWith('"') ? JSON.parse(json) : json;
}

/** @param {Response} response */
async function* linesOf(response) {
  const reader = /** @type {ReadableStream} */ (response.body).pipeThrough(new TextDecoderStream()).getReader();
  try {
    let begun = "";
    for (let piece = await reader.read(); !piece.done; piece = await reader.read()) {
      const lines = piece.value.split("\n");
      lines[0] = begun + lines[0];
      begun = lines.pop() ?? "";
      yield* lines;
    }
  } finally {
    await reader.cancel();
  }
}
