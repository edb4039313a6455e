// Read what wire.py packs.

/**
 * @param {any[]} listed
 * @param {ArrayBufferView} bytes
 * @returns {Frame[]}
 */
export function unpack(listed, bytes) {
  // A copy, since a received buffer need not start on a multiple of four.
  const copy = new Uint8Array(bytes.buffer, bytes.byteOffset, bytes.byteLength).slice();
  const numbers = new Float32Array(copy.buffer);
  let read = 0;
  return framesOf(listed, (count) => numbers.slice(read, (read += 2 * count)));
}

/**
 * @param {any[]} listed
 * @param {(count: number, role: string) => Float32Array} next Gives the points of each mark in turn.
 * @returns {Frame[]}
 */
export function framesOf(listed, next) {
  /** @param {any[]} entry @returns {Mark} */
  const mark = ([plot, role, count, colour, text, span]) => ({ plot, role, points: next(count, role), colour, text, span });
  /** @param {any} each */
  const drawing = (each) => each && { ...each, lasting: each.lasting.map(mark), marks: each.marks.map(mark) };
  return listed.map(([tick, seconds, drawings]) => ({
    tick,
    seconds,
    drawings: drawings.map(drawing),
  }));
}
