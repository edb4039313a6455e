// What one sheet shows now. Any number of views may paint it.

export class Scene {
  /** @param {Drawing} drawing */
  constructor(drawing) {
    /** @type {Plot[]} */
    this.plots = [];
    /** @type {Mark[]} */
    this.lasting = [];
    this.latest = drawing;
    this.since = 0;
  }

  /** @param {Drawing} drawing @param {number} now */
  take(drawing, now) {
    if (drawing.plots) [this.plots, this.lasting] = [drawing.plots, []];
    this.lasting.push(...drawing.lasting);
    [this.latest, this.since] = [drawing, now];
  }

  /** How far the tween has come, from 0 to 1. @param {number} now */
  phase(now) {
    const { tween } = this.latest;
    return tween ? Math.max(0, Math.min((now - this.since) / (900 * tween), 1)) : 1;
  }
}

/**
 * @param {Scene[]} scenes
 * @param {Frame} frame
 * @param {number} now
 */
export function applyFrame(scenes, frame, now) {
  frame.drawings.forEach((drawing, i) => {
    if (drawing) (scenes[i] ??= new Scene(drawing)).take(drawing, now);
  });
}
