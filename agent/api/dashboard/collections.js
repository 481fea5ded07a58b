// Small operations on lists and values that the language lacks.

/** @template Item @param {Item[]} items @param {(item: Item) => number} valueFor */
export function sum(items, valueFor) {
  return items.reduce((total, item) => total + valueFor(item), 0);
}

/**
 * In the order in which the keys first appear.
 * @template Item, Key
 * @param {Item[]} items
 * @param {(item: Item) => Key} keyFor
 */
export function groupBy(items, keyFor) {
  /** @type {Map<Key, Item[]>} */
  const groups = new Map();
  for (const item of items) {
    const key = keyFor(item);
    if (!groups.get(key)?.push(item)) groups.set(key, [item]);
  }
  return groups;
}

/**
 * The item with the least value.
 * @template Item
 * @param {Item[]} items
 * @param {(item: Item) => number} valueFor
 */
export function least(items, valueFor) {
  return items.reduce((best, item) => (valueFor(item) < valueFor(best) ? item : best));
}

/** @param {number} value @param {number} low @param {number} high */
export function clamp(value, low, high) {
  return Math.max(low, Math.min(value, high));
}

/**
 * Computes again only when an argument is not the same as last time.
 * @template {unknown[]} Arguments, Result
 * @param {(...given: Arguments) => Result} compute
 * @returns {(...given: Arguments) => Result}
 */
export function remembered(compute) {
  /** @type {{given: Arguments, result: Result} | undefined} */
  let last;
  return (...given) => {
    if (!last?.given.every((argument, place) => argument === given[place])) last = { given, result: compute(...given) };
    return last.result;
  };
}
