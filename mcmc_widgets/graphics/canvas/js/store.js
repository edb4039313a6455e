// Read what store.py keeps.

import { framesOf } from "./wire.js";

/**
 * @param {{ listed: any[], roles: [string, number, number[]][], grain: number, gap: number }} index
 * @param {Uint8Array} bytes
 * @returns {Frame[]}
 */
export function restore({ listed, roles, grain, gap }, bytes) {
  const numbers = pointsOf(bytes, grain, gap);
  /** @type {Record<string, { read: number, repeats: Iterator<number>, shapes: Float32Array[] }>} */
  const byRole = {};
  let start = 0;
  for (const [role, count, repeats] of roles) {
    byRole[role] = { read: start, repeats: repeats.values(), shapes: [] };
    start += 2 * count;
  }
  /** Each sheet's drawing so far. @type {any[]} */
  const last = [];
  /** @param {any} news @param {number} k */
  const whole = (news, k) => news && (last[k] = { ...last[k], ...news, words: { ...last[k]?.words, ...news.words } });
  const filled = listed.map(([tick, seconds, drawings]) => [tick, seconds, drawings.map(whole)]);
  return framesOf(filled, (count, role) => {
    const own = byRole[role];
    const ago = own.repeats.next().value;
    if (!ago) own.shapes.push(numbers.subarray(own.read, (own.read += 2 * count)));
    return own.shapes[own.shapes.length - (ago || 1)];
  });
}

/** @param {Uint8Array} bytes @param {number} grain @param {number} gap */
function pointsOf(bytes, grain, gap) {
  const count = bytes.length / 8;
  const numbers = new Float32Array(2 * count);
  for (const axis of [0, 1]) {
    for (let i = 0, slope = 0, grains = 0; i < count; i++) {
      let folded = 0;
      for (let byte = 0; byte < 4; byte++) folded |= bytes[(4 * axis + byte) * count + i] << (8 * byte);
      slope += (folded >>> 1) ^ -(folded & 1);
      grains += slope;
      numbers[2 * i + axis] = grains === gap ? NaN : grains / grain;
    }
  }
  return numbers;
}
