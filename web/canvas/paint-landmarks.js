// From too far away to read anything, the larger groups are named at a fixed size, as on a map.
import { Kind } from './scene.js';

/** @typedef {import('./scene.js').Rect} Rect */

// In CSS pixels on the screen.
const HEIGHT = 18;
const PADDING = 5;
const SHORTEST_GROUP = 4;
const MOST_CANDIDATES = 300;

/** @type {(a: Rect, b: Rect) => boolean} */
const overlap = (a, b) =>
  a.x < b.x + b.width + 2 && b.x < a.x + a.width + 2 && a.y < b.y + b.height + 2 && b.y < a.y + a.height + 2;

/**
 * @param {import('./paint.js').Frame} frame
 * @returns {number[]} the open groups that begin on screen, the longest first
 */
function findGroups({ scene, camera }) {
  const { boxKind, boxRect } = scene.columns;
  const view = camera.visible;
  const along = scene.runsDown ? 3 : 2;
  const groups = [];
  for (let box = boxKind.indexOf(Kind.OPEN); box >= 0; box = boxKind.indexOf(Kind.OPEN, box + 1)) {
    const [x, y] = [boxRect[4 * box] - view.x, boxRect[4 * box + 1] - view.y];
    const isLong = boxRect[4 * box + along] * camera.scale >= SHORTEST_GROUP;
    if (isLong && x >= 0 && y >= 0 && x < view.width && y < view.height) groups.push(box);
  }
  return groups.sort((a, b) => boxRect[4 * b + along] - boxRect[4 * a + along]).slice(0, MOST_CANDIDATES);
}

/** @param {import('./paint.js').Frame} frame */
export function paintLandmarks(frame) {
  const { context, pixelRatio, scene, camera, ink } = frame;
  const { boxCard, cardTexts, boxStyle } = scene.columns;
  const whole = camera.toScreen(scene.bounds);
  context.setTransform(pixelRatio, 0, 0, pixelRatio, 0, 0);
  context.font = `11px ${ink.fonts[0].family}`;
  context.textAlign = 'left';
  context.lineWidth = 1;
  context.globalAlpha = 1;
  /** @type {Rect[]} */
  const taken = [];
  for (const box of findGroups(frame)) {
    const group = camera.toScreen(scene.rect(box));
    // A group's texts are its title, its path if it has one, and its sign.
    const [first, end] = cardTexts.subarray(boxCard[box]);
    const title = scene.text(first);
    const text = end - first > 2 ? `${title} · ${scene.text(first + 1)}` : title;
    const width = context.measureText(text).width + 2 * PADDING;
    // A deep network is a thread, with room beside it.
    const isInside = width <= group.width && 2 * HEIGHT <= group.height;
    const isBeside = scene.runsDown ? whole.width < 2 * width : whole.height < 6 * HEIGHT;
    if (!isInside && !isBeside) continue;
    const x = Math.round(isInside || !scene.runsDown ? group.x : whole.x + whole.width + PADDING) + 0.5;
    const y =
      Math.round(isInside || scene.runsDown ? group.y - HEIGHT / 2 : whole.y - HEIGHT - PADDING) + 0.5;
    const label = { x, y, width, height: HEIGHT };
    if (taken.some((other) => overlap(label, other))) continue;
    taken.push(label);
    context.fillStyle = ink.background;
    context.strokeStyle = ink.styles[boxStyle[box]].stroke;
    context.beginPath();
    context.roundRect(x, y, width, HEIGHT, 4);
    context.fill();
    context.stroke();
    context.fillStyle = ink.text;
    context.fillText(text, x + PADDING, y + 13);
  }
}
