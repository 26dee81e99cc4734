import { h } from '../dom.js';
import { Camera } from './camera.js';
import { paint } from './paint.js';

// What every browser's canvas can hold.
const LONGEST_SIDE = 16384;
const MOST_PIXELS = 64e6;
const SMALLEST_READABLE_SCALE = 0.5;

/**
 * @param {import('./scene.js').Scene} scene
 * @param {import('./ink.js').Ink} ink
 * @returns {Promise<Blob>} the whole picture, at twice its size if that fits
 */
export async function renderPng(scene, ink) {
  const { width, height } = scene.bounds;
  const scale = Math.min(2, LONGEST_SIDE / Math.max(width, height), Math.sqrt(MOST_PIXELS / width / height));
  if (scale < SMALLEST_READABLE_SCALE) {
    throw new Error('This picture is too large for a readable PNG. Close some groups, or export SVG.');
  }
  const size = { width: Math.floor(width * scale), height: Math.floor(height * scale) };
  const canvas = h('canvas', size);
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext('2d'));
  paint({ context, pixelRatio: 1, scene, ink, camera: Object.assign(new Camera(), size, { scale }) });
  const blob = await new Promise((resolve) => canvas.toBlob(resolve));
  if (!blob) throw new Error('The browser could not make a PNG this large.');
  return blob;
}
