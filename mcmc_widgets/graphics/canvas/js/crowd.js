// Paint thousands of small shapes of one colour as a single image. A path for each costs microseconds.

/** Fewer shapes than this are quick enough one by one. */
const CROWD = 300;
/** The number of pixels of an image that cost about as much to paint as one shape's path. */
const PIXELS_A_PATH = 800;
/** Shapes are placed to within a pixel over this. */
const SUBPIXELS = 4;
const MAX_STENCILS = 64;

/** @typedef {{ half: number, covers: Uint8Array[] }} Stencil How much of each pixel a shape covers, at each offset. */
/** @typedef {(pen: CanvasRenderingContext2D, points: [number, number][]) => void} ShapePainter */

/** @type {Map<string, Stencil>} */
const stencils = new Map();
/** @typedef {{ canvas: HTMLCanvasElement, image: ImageData }} Scratch Grown to suit a pen's crowds. */
/** @type {WeakMap<CanvasRenderingContext2D, Scratch>} Each goes with its pen, since a widget's module is never freed. */
const scratches = new WeakMap();

/**
 * Paint what `paint` would, in the pen's colour and opacity, unless that would be quicker. Says whether it did.
 * @param {CanvasRenderingContext2D} pen
 * @param {[number, number][]} points
 * @param {Place} place
 * @param {string} shape
 * @param {number} radius
 * @param {ShapePainter} paint
 */
export function paintCrowd(pen, points, place, shape, radius, paint) {
  if (points.length < CROWD) return false;
  const { a: across, d: down } = pen.getTransform();
  const { half, covers } = stencilOf(pen, shape, radius, across, paint);
  const reach = radius + pen.lineWidth;
  const shown = points.filter(
    ([x, y]) => x > place.left - reach && x < place.right + reach && y > place.top - reach && y < place.bottom + reach,
  );
  let [left, top, right, bottom] = [Infinity, Infinity, -Infinity, -Infinity];
  for (const point of shown) {
    left = Math.min(left, point[0]);
    right = Math.max(right, point[0]);
    top = Math.min(top, point[1]);
    bottom = Math.max(bottom, point[1]);
  }
  [left, top] = [Math.floor(left * across) - half, Math.floor(top * down) - half];
  const [width, height] = [Math.floor(right * across) + half + 1 - left, Math.floor(bottom * down) + half + 1 - top];
  if (shown.length < CROWD || width * height > PIXELS_A_PATH * shown.length) return false;

  const scratch = scratches.get(pen) ?? { canvas: document.createElement("canvas"), image: new ImageData(1, 1) };
  scratches.set(pen, scratch);
  const { data, width: stride } = blankImage(scratch, width, height, String(pen.fillStyle));
  const [side, opacity] = [2 * half + 1, pen.globalAlpha / 255];
  for (const point of shown) {
    const x = point[0] * across - left;
    const y = point[1] * down - top;
    const cover = covers[Math.floor((y % 1) * SUBPIXELS) * SUBPIXELS + Math.floor((x % 1) * SUBPIXELS)];
    const corner = 4 * ((Math.floor(y) - half) * stride + Math.floor(x) - half) + 3;
    for (let row = 0, i = 0; row < side; row++) {
      for (let column = 0, at = corner + 4 * row * stride; column < side; column++, i++, at += 4) {
        if (cover[i]) data[at] += (255 - data[at]) * cover[i] * opacity;
      }
    }
  }
  scratch.canvas.getContext("2d")?.putImageData(scratch.image, 0, 0, 0, 0, width, height);
  pen.save();
  pen.resetTransform();
  pen.globalAlpha = 1;
  pen.drawImage(scratch.canvas, 0, 0, width, height, left, top, width, height);
  pen.restore();
  return true;
}

/** The scratch image, with a corner of this size made clear. @param {Scratch} scratch @param {number} width @param {number} height @param {string} hex */
function blankImage(scratch, width, height, hex) {
  const { canvas } = scratch;
  if (width > scratch.image.width || height > scratch.image.height) {
    [canvas.width, canvas.height] = [Math.max(width, scratch.image.width), Math.max(height, scratch.image.height)];
    scratch.image = new ImageData(canvas.width, canvas.height);
  }
  const colour = Uint8Array.from([1, 3, 5], (at) => parseInt(hex.slice(at, at + 2), 16));
  const [clear] = new Uint32Array(Uint8Array.of(...colour, 0).buffer);
  const pixels = new Uint32Array(scratch.image.data.buffer);
  for (let row = 0; row < height; row++) pixels.fill(clear, row * canvas.width, row * canvas.width + width);
  return scratch.image;
}

/**
 * @param {CanvasRenderingContext2D} like The pen whose lines it copies.
 * @param {string} shape
 * @param {number} radius
 * @param {number} scale
 * @param {ShapePainter} paint
 * @returns {Stencil}
 */
function stencilOf(like, shape, radius, scale, paint) {
  const { lineWidth, lineCap, lineJoin } = like;
  const key = [shape, radius, scale, lineWidth, lineCap].join();
  const known = stencils.get(key);
  if (known) return known;
  const half = Math.ceil((radius + lineWidth / 2) * scale);
  const side = 2 * half + 1;
  const canvas = Object.assign(document.createElement("canvas"), { width: side, height: side });
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d", { willReadFrequently: true }));
  Object.assign(pen, { lineWidth, lineCap, lineJoin }).scale(scale, scale);
  const covers = Array.from({ length: SUBPIXELS ** 2 }, (_, i) => {
    const [x, y] = [i % SUBPIXELS, Math.floor(i / SUBPIXELS)].map((part) => (half + (part + 0.5) / SUBPIXELS) / scale);
    pen.clearRect(0, 0, side / scale, side / scale);
    paint(pen, [[x, y]]);
    return Uint8Array.from(pen.getImageData(0, 0, side, side).data.filter((_, at) => at % 4 === 3));
  });
  if (stencils.size >= MAX_STENCILS) stencils.clear();
  stencils.set(key, { half, covers });
  return { half, covers };
}
