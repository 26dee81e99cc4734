// PNG, rasterized from the SVG by resvg.
import { FxlensError } from './error.js';

/** A native addon, which no bundler should try to take in: hence a name that is not in the import. */
const RASTERIZER = '@resvg/resvg-js';

/** Past these, viewers fail to open the image, or drawing it takes gigabytes. */
const MAX_SIDE = 32767;
const MAX_PIXELS = 100e6;
/** Below this scale no label can be read. */
const LEAST_SCALE = 0.5;

/**
 * @param {import('./model.js').Model} model
 * @param {import('./types.js').ExportOptions} options
 */
export async function renderPng(model, { scale, theme, ...options }) {
  if (scale !== undefined && !(Number(scale) > 0))
    throw new FxlensError('bad-request', `scale must be a positive number, not '${scale}'`);
  /** @type {typeof import('@resvg/resvg-js')} */
  const { Resvg } = await import(/* @vite-ignore */ /* webpackIgnore: true */ RASTERIZER).catch((cause) => {
    throw new FxlensError('refused', 'PNG needs an optional package: npm install @resvg/resvg-js', { cause });
  });
  const svg = Buffer.from(
    await model.export('svg', { ...options, theme: theme === 'auto' ? 'light' : (theme ?? 'light') }),
  );
  const [width, height] = (/viewBox="0 0 (\d+) (\d+)"/.exec(svg.toString('utf8', 0, 200)) ?? [])
    .slice(1)
    .map(Number);
  const largest = Math.min(MAX_SIDE / Math.max(width, height), Math.sqrt(MAX_PIXELS / (width * height)));
  const zoom = scale === undefined ? Math.max(LEAST_SCALE, Math.min(2, largest)) : Number(scale);
  if (zoom > largest) {
    const size = `${Math.round(width * zoom)} by ${Math.round(height * zoom)} pixels`;
    throw new FxlensError(
      'too-large',
      `a PNG of ${size} is too large; choose a smaller depth or scale, one module, or SVG`,
    );
  }
  const fitTo = /** @type {const} */ ({ mode: 'zoom', value: Math.max(zoom, 1 / Math.min(width, height)) });
  return new Resvg(svg, { fitTo, logLevel: 'off' }).render().asPng();
}
