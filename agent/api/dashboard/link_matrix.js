// One measure of the link between each two nodes: measured where it has been, else as the scheduler estimates it.

/**
 * @typedef {NonNullable<FleetNode["access"]>} Access
 * @typedef {object} Measure
 * @property {string} title
 * @property {string} unit
 * @property {number[]} steps Where one shade ends and the next begins, from the best link to the worst.
 * @property {1 | -1} worse The direction in which a link is worse.
 * @property {boolean} isMutual Whether either end's measurement holds for both.
 * @property {(link: Link) => number | null} measured
 * @property {(from: Access, to: Access) => number} estimated
 */

/** @type {Measure[]} */
export const MEASURES = [
  {
    title: "Round trip",
    unit: "ms",
    steps: [1, 5, 10, 25, 50, 100, 250, 500, 1000],
    worse: 1,
    isMutual: true,
    measured: (link) => link.rtt_ms,
    estimated: (from, to) => from.rtt_ms + to.rtt_ms,
  },
  {
    title: "Bandwidth",
    unit: "MB/s",
    steps: [100, 30, 10, 3, 1, 0.3, 0.1, 0.03, 0.01],
    worse: -1,
    isMutual: false,
    measured: (link) => link.mb_s,
    estimated: (from, to) => Math.min(from.up_mb_s, to.down_mb_s),
  },
];

/**
 * From 0 for the best. Cells that show the same figure have the same shade.
 * @param {Measure} measure
 * @param {number} value
 */
export function shadeOf({ steps, worse }, value) {
  const shown = Number(value.toPrecision(value < 99.5 ? 2 : 3));
  return steps.filter((step) => worse * shown >= worse * step).length;
}

/** A square of values. One is NaN from a node to itself, and where an end is down, since that figure is out of date. */
export class LinkMatrix {
  /** @param {Measure} measure @param {number} side */
  constructor(measure, side) {
    this.measure = measure;
    this.side = side;
    this.values = new Float32Array(side * side).fill(Number.NaN);
    this.measured = new Uint8Array(side * side);
  }

  /** @param {Measure} measure @param {FleetNode[]} nodes @param {Link[]} links @param {boolean} withEstimates */
  static of(measure, nodes, links, withEstimates) {
    const matrix = new LinkMatrix(measure, nodes.length);
    if (withEstimates) matrix.#estimate(nodes.map((node) => (node.up ? node.access : undefined)));
    const places = new Map(nodes.flatMap((node, place) => (node.up ? [[node.name, place]] : [])));
    if (measure.isMutual) for (const link of links) matrix.#record(places.get(link.to), places.get(link.from), link);
    for (const link of links) matrix.#record(places.get(link.from), places.get(link.to), link);
    return matrix;
  }

  /** @param {number} from @param {number} to */
  at(from, to) {
    return { value: this.values[from * this.side + to], isMeasured: this.measured[from * this.side + to] === 1 };
  }

  /**
   * The worst link between each two groups of so many nodes.
   * @param {number} group
   */
  worstOfGroups(group) {
    const { side, values, measure } = this;
    const worst = new LinkMatrix(measure, Math.ceil(side / group));
    for (let from = 0; from < side; from++) {
      const row = Math.floor(from / group) * worst.side;
      for (let to = 0; to < side; to++) {
        const value = values[from * side + to];
        const cell = row + Math.floor(to / group);
        if (Number.isNaN(value) || measure.worse * value <= measure.worse * worst.values[cell]) continue;
        worst.values[cell] = value;
        worst.measured[cell] = this.measured[from * side + to];
      }
    }
    return worst;
  }

  /** @param {(Access | undefined)[]} ends */
  #estimate(ends) {
    const { side, values, measure } = this;
    ends.forEach((sender, from) => {
      for (let to = 0; sender && to < side; to++) {
        const receiver = ends[to];
        if (receiver && to !== from) values[from * side + to] = measure.estimated(sender, receiver);
      }
    });
  }

  /** @param {number | undefined} from @param {number | undefined} to @param {Link} link */
  #record(from, to, link) {
    const value = this.measure.measured(link);
    if (from === undefined || to === undefined || value === null) return;
    this.values[from * this.side + to] = value;
    this.measured[from * this.side + to] = 1;
  }
}
