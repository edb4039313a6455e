// What one sheet shows now. Any number of views may paint it.

/** The milliseconds that are left of a step's tween once its verdict is given. */
const AFTER_VERDICT = 250;

export class Scene {
  /** @param {Looks} looks @param {Drawing} drawing */
  constructor(looks, drawing) {
    this.looks = looks;
    /** @type {Card[]} */
    this.cards = [];
    /** @type {Plot[]} */
    this.plots = [];
    /** The lasting marks of each card. A card that starts blank gets a new array. @type {Mark[][]} */
    this.piles = [];
    /** Before the verdict: each card's pile, and how many of its marks show. @type {[Mark[], number][]} */
    this.earlier = [];
    /** The plots before the verdict. A plot that waits keeps its old axes. @type {Plot[]} */
    this.earlierPlots = [];
    this.latest = this.previous = drawing;
    /** When the tween began, and how many milliseconds it takes. */
    this.since = this.lasts = 0;
    /** Whether it stops short of the verdict. */
    this.held = false;
  }

  /** @param {Drawing} drawing @param {number} now */
  take(drawing, now) {
    const old = this.plots;
    if (drawing.cards && drawing.plots) [this.cards, this.plots] = [drawing.cards, drawing.plots];
    if (drawing.fresh) this.piles = this.cards.map(() => []);
    // A renewed card is given a copy, so that the sheet paints its axes again.
    this.earlier = this.piles.map((pile, card) => [drawing.renewed.includes(card) ? [...pile] : pile, drawing.fresh ? Infinity : pile.length]);
    this.earlierPlots = drawing.fresh || old === this.plots ? this.plots : this.plots.map((plot, i) => (plot.waits ? old[i] : plot));
    for (const card of drawing.renewed) this.piles[card] = [];
    for (const mark of drawing.lasting) this.piles[this.plots[mark.plot].card].push(mark);
    this.previous = drawing.fresh ? drawing : this.latest;
    [this.latest, this.since, this.lasts] = [drawing, now, 900 * drawing.tween];
  }

  /** The phase at which the step's animation stops. */
  get end() {
    return this.held ? this.looks.verdict - 0.01 : 1;
  }

  /** How far the tween has come, from 0 to 1. @param {number} now */
  phase(now) {
    return this.lasts ? Math.max(0, Math.min((now - this.since) / this.lasts, this.end)) : this.end;
  }

  /** @param {number} now */
  moves(now) {
    return this.phase(now) < this.end;
  }

  /** Go on from the verdict. @param {number} now */
  release(now) {
    if (!this.held) return;
    [this.held, this.lasts] = [false, AFTER_VERDICT / (1 - this.looks.verdict)];
    this.since = now - this.looks.verdict * this.lasts;
  }

  /** The passing marks, none of which gives the verdict away before its time. @param {number} phase */
  marks(phase) {
    const { styles, verdict } = this.looks;
    if (phase >= verdict) return this.latest.marks;
    const lags = (/** @type {Mark} */ mark) => styles[mark.role].lags || this.plots[mark.plot].waits;
    return [...this.previous.marks.filter(lags), ...this.latest.marks.filter((mark) => !lags(mark))];
  }

  /** A card's lasting marks, and how many of them show. @param {number} card @param {number} phase @returns {[Mark[], number]} */
  pile(card, phase) {
    const [pile, count] = phase < this.looks.verdict ? this.earlier[card] : [this.piles[card], Infinity];
    return [pile, Math.min(count, pile.length)];
  }

  /** @param {number} phase */
  plotsAt(phase) {
    return phase < this.looks.verdict ? this.earlierPlots : this.plots;
  }
}
