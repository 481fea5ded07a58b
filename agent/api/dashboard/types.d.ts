// The shapes that the modules share, most of them the agent's JSON. Only the type checker reads this file.

interface Tag {
  name: string;
  attributes: Attributes;
  children: (Tag | string)[];
}
type Content = Tag | string | number | false | null | undefined | Content[];
type Attributes = {
  onclick?: (event: MouseEvent & { currentTarget: Element }) => void;
  onpointermove?: (event: MouseEvent & { currentTarget: Element }) => void;
  onkeydown?: (event: KeyboardEvent) => void;
  oninput?: (event: { currentTarget: HTMLInputElement }) => void;
  onsubmit?: (event: Event & { currentTarget: HTMLFormElement }) => void;
  [name: string]: unknown;
};

interface TableColumn<Row> {
  title: Content;
  cell: (row: Row) => Content;
  order?: (row: Row) => number | string;
  /** `number` aligns right; `minor` is left out on a phone. */
  class?: string;
}

interface Status {
  self: string;
  coordinator: string | null;
  term: number;
  nodes: FleetNode[];
  links: Link[];
}

/** The optional members come with the node's first heartbeat, or only where they apply. */
interface FleetNode {
  name: string;
  address: string;
  role: string;
  up: boolean;
  voter: boolean;
  cloned: boolean;
  problems: string[];
  recorded_rows: Record<string, number>;
  site?: string;
  slots?: number;
  calibrated_mb_s?: number;
  speeds_mb_s?: Record<string, number>;
  load?: { cpu: number; memory: number; disk: number };
  disk?: { free_bytes: number; used_bytes: number; quota_bytes: number; faults: string[] };
  allowance?: { cap_bytes: number; spent_bytes: number; exhausted: boolean };
  access?: { rtt_ms: number; up_mb_s: number; down_mb_s: number };
  tables?: Holding[];
  keeps?: KeptCopy[];
  sources?: Source[];
  gap?: { from: string; to: string };
  clock_ahead_s?: number;
}

interface Holding {
  name: string;
  rows: number;
  bytes: number;
  copies: number;
  copying: string;
}

interface KeptCopy {
  node: string;
  table: string;
  rows: number;
  bytes: number;
  as_of_s: number;
}

interface Source {
  name: string;
  kind: string;
  readings: number;
  per_second: number;
  last_reading: string | null;
  rejects: number;
  last_reject: string;
  fault: string;
}

interface Link {
  from: string;
  to: string;
  rtt_ms: number;
  mb_s: number | null;
}

/** As the agent wrote it, so that no digit is lost. */
type Cell = string | null;

interface Answer {
  columns: { name: string; type: string }[];
  missing: string[];
  missing_since?: Record<string, string>;
  stand_ins?: Record<string, { keeper: string; as_of: string }>;
  rows: Cell[][];
  /** There were more rows than were read. */
  cut: boolean;
}

interface Query {
  sql: string;
  partial: boolean;
  local: boolean;
}

interface Job {
  job: string;
  state: string;
  started: string;
  seconds: number;
  rows: number | null;
  queue: string;
  priority: number;
  asked_by: string;
  request: string | null;
  error: string | null;
}

interface Attempt {
  node: string;
  stage: number;
  what: string;
  holder: string | null;
  task: number | null;
  to: string | null;
  bytes: number;
  start_s: number;
  end_s: number;
  outcome: string;
}

interface Tick {
  /** From 0 to 1 along the axis. */
  at: number;
  label: string;
}
