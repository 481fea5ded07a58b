// Figures as people read them, in the units of the command line: 1 MB is 10^6 bytes.

const MAX_NAMES = 8; // In a sentence. The rest are counted.
const whole = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const twoDigits = new Intl.NumberFormat("en", { maximumSignificantDigits: 2 });

/** Orders n2 before n10. */
export const compareNames = new Intl.Collator("en", { numeric: true }).compare;

/** @param {number} value */
export function count(value) {
  return whole.format(value);
}

/** @param {number} value @param {string} noun */
export function counted(value, noun) {
  return `${count(value)} ${noun}${value === 1 ? "" : "s"}`;
}

/**
 * Two digits, or all of the whole part.
 * @param {number} value
 */
export function figure(value) {
  return Math.abs(value) < 99.5 ? twoDigits.format(value) : count(value);
}

/** @param {number} value */
export function bytes(value) {
  const units = ["B", "kB", "MB", "GB", "TB"];
  const power = Math.min(Math.floor(Math.log10(Math.max(value * 1.0005, 1)) / 3), units.length - 1);
  return `${figure(value / 1000 ** power)} ${units[power]}`;
}

/** @param {number} megabytesPerSecond */
export function rate(megabytesPerSecond) {
  return `${bytes(megabytesPerSecond * 1e6)}/s`;
}

/** @param {number} seconds */
export function duration(seconds) {
  if (seconds < 0.9995) return `${figure(seconds * 1000)} ms`;
  if (seconds < 120) return `${figure(seconds)} s`;
  if (seconds < 7200) return `${count(seconds / 60)} min`;
  return seconds < 172_800 ? `${count(seconds / 3600)} h` : `${count(seconds / 86_400)} days`;
}

/**
 * In the browser's zone, with the date unless it is today.
 * @param {string | number} moment
 */
export function clock(moment) {
  const [day, time] = new Date(moment).toLocaleString("sv").split(" ");
  return day === new Date().toLocaleDateString("sv") ? time : `${day} ${time}`;
}

/**
 * "a, b and c", where each may be a link.
 * @template Item
 * @param {string[]} names
 * @param {(name: string) => Item} show
 */
export function listed(names, show) {
  const rest = names.length - MAX_NAMES;
  const items = [...names.slice(0, MAX_NAMES).map(show), ...(rest > 0 ? [`${count(rest)} more`] : [])];
  return items.map((item, place) => [place === 0 ? "" : place === items.length - 1 ? " and " : ", ", item]);
}
