// The shapes that wire.py and graphics/style.py send.

interface Style {
  kind: "line" | "trail" | "area" | "points" | "mover" | "arrow" | "ring" | "text" | "lens";
  colour: string;
  alpha: number;
  width: number;
  dashed: boolean;
  shape: string;
  size: number;
  top: boolean;
  span: [number, number];
  until: number;
  font: "" | "bold" | "mono";
  align: "" | "left" | "center" | "right";
  columns: number;
  outlined: boolean;
  lags: boolean;
  exact: boolean;
}

interface Looks {
  colours: Record<string, [string, string]>;
  styles: Record<string, Style>;
  verdict: number;
  tall: number;
  flat: number;
}

interface Mark {
  plot: number;
  role: string;
  /** x, y, x, y, ..., each from 0 to 1 across the plot. */
  points: ArrayLike<number>;
  colour?: string;
  text?: string;
  span?: [number, number] | null;
}

interface Axis {
  low: number;
  high: number;
  label: string;
  ticks: [number, string][];
  follows: number | null;
}

/** Left, top, right and bottom: each a share of the room, and so many font sizes. */
type Box = [share: number, ems: number][];

interface Card {
  title: string;
  box: Box;
  tall: Box;
  flat: Box;
}

interface Plot {
  name: string;
  box: Box;
  framed: boolean;
  card: number;
  aspect: number;
  inset: boolean;
  /** Whether it shows nothing of a step before the verdict. */
  waits?: boolean;
  gestures: ("zoom" | "click" | "drag")[];
  axes: [Axis, Axis];
}

interface Drawing {
  fresh: boolean;
  renewed: number[];
  cards: Card[] | null;
  plots: Plot[] | null;
  lasting: Mark[];
  marks: Mark[];
  legend: [role: string, colour: string, text: string][];
  tween: number;
  words: Record<string, string>;
  step: number;
}

interface Frame {
  tick: number;
  seconds: number;
  drawings: (Drawing | null)[];
}

/** A plot in pixels. A point (u, v) lies at (x0 + u dx, y0 + v dy). */
interface Place {
  left: number;
  top: number;
  right: number;
  bottom: number;
  x0: number;
  y0: number;
  dx: number;
  dy: number;
  /** The width and the height of one of its units. */
  unit: number;
  line: number;
}

interface Brush {
  looks: Looks;
  colour: (name: string) => string;
  /** The font size, in pixels. */
  em: number;
  /** Whether the marks that show the right answer are painted. */
  exact: boolean;
}

type Limits = [number, number][];

/** The link to Python: a widget model, or anything else with these methods. */
interface Model {
  get(name: string): any;
  set(name: string, value: unknown): void;
  save_changes(): void;
  send(message: object): void;
  on(event: string, listener: (...parts: any[]) => void): void;
  off(event: string, listener: (...parts: any[]) => void): void;
}
