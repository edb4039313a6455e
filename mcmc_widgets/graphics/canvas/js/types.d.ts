// The shapes that wire.py and graphics/style.py send.

interface Style {
  kind: "line" | "trail" | "area" | "points" | "mover" | "arrow" | "ring" | "text";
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
  align: "" | "left" | "right";
  grid: [across: number, down: number] | null;
}

interface Looks {
  colours: Record<string, [string, string]>;
  styles: Record<string, Style>;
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

interface Plot {
  box: [number, number][];
  framed: boolean;
  axes: [Axis, Axis];
}

interface Drawing {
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
}

interface Brush {
  looks: Looks;
  colour: (name: string) => string;
  /** The font size, in pixels. */
  em: number;
}

type Limits = [number, number][];

interface Model {
  get(name: string): any;
  set(name: string, value: unknown): void;
  save_changes(): void;
  send(message: object): void;
  on(event: string, listener: (...parts: any[]) => void): void;
}
