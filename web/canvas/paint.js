// Paints what the camera sees of a scene. The cost follows the screen's area, not the size of the graph.
import { paintEdges } from './paint-edges.js';
import { paintLandmarks } from './paint-landmarks.js';
import { Flag, Kind } from './scene.js';

/**
 * @typedef {object} Frame
 * @property {CanvasRenderingContext2D} context
 * @property {number} pixelRatio
 * @property {import('./scene.js').Scene} scene
 * @property {import('./camera.js').Camera} camera
 * @property {import('./ink.js').Ink} ink
 * @property {number} [selected] a box
 * @property {number} [hovered]
 * @property {import('./transition.js').Pose} [pose] where the boxes are while they move
 */

// Screen sizes, in CSS pixels, below which a detail is left out.
const SMALLEST_TEXT = 4.5;
const SMALLEST_TITLE = 6;
const SMALLEST_OUTLINED_BOX = 7;
const SPECK = 2;

/** Cells of the screen that a speck has been painted in: one each is enough. */
let specked = new Uint8Array();

/**
 * @param {Frame} frame
 * @param {ArrayLike<number>} rects
 * @returns {{open: number[], shut: number[], specks: number[]}} the boxes on screen
 */
function findBoxes({ scene, camera }, rects) {
  const { boxKind, boxFlags } = scene.columns;
  const { x, y, scale, width, height } = camera;
  const cellsAcross = Math.ceil(width / SPECK) + 1;
  const cells = cellsAcross * (Math.ceil(height / SPECK) + 1);
  if (specked.length < cells) specked = new Uint8Array(cells);
  else specked.fill(0, 0, cells);
  const [open, shut, specks] = /** @type {number[][]} */ ([[], [], []]);
  for (let box = 0, count = scene.header.boxes; box < count; box++) {
    const top = rects[4 * box + 1] * scale + y;
    const tall = rects[4 * box + 3] * scale;
    if (top > height || top + tall < -16) continue;
    const left = rects[4 * box] * scale + x;
    const wide = rects[4 * box + 2] * scale;
    if (left > width || left + wide < -16) continue;
    if (tall >= SMALLEST_OUTLINED_BOX && wide >= SMALLEST_OUTLINED_BOX) {
      (boxKind[box] === Kind.OPEN ? open : shut).push(box);
    } else if (boxKind[box] !== Kind.OPEN) {
      const cell = (Math.max(0, top / SPECK) | 0) * cellsAcross + (Math.max(0, left / SPECK) | 0);
      const weight = boxFlags[box] & Flag.MATCHED ? 3 : boxFlags[box] & Flag.DIMMED ? 1 : 2;
      if (specked[cell] >= weight) continue;
      specked[cell] = weight;
      specks.push(box);
    }
  }
  return { open, shut, specks };
}

/** @type {(frame: Frame, box: number) => number} */
const opacityOf = ({ scene, ink, pose }, box) =>
  (scene.columns.boxFlags[box] & Flag.DIMMED ? ink.dimmed : 1) * (pose?.isNew[box] ? pose.fade : 1);

/** @type {(frame: Frame, rects: ArrayLike<number>, box: number, shift: number, grow: number) => void} */
function outline({ context, scene, ink }, rects, box, shift, grow) {
  const height = rects[4 * box + 3];
  const radius = Math.min(ink.kinds[scene.columns.boxKind[box]].radius, height / 2);
  const [x, y] = [rects[4 * box] + shift - grow, rects[4 * box + 1] + shift - grow];
  context.beginPath();
  context.roundRect(x, y, rects[4 * box + 2] + 2 * grow, height + 2 * grow, radius + grow);
}

/** @type {(frame: Frame, rects: ArrayLike<number>, box: number, colour: string, screenWidth: number) => void} */
function ring(frame, rects, box, colour, screenWidth) {
  const { context, camera } = frame;
  const width = screenWidth / Math.min(1, camera.scale);
  context.globalAlpha = 1;
  context.strokeStyle = colour;
  context.lineWidth = width;
  outline(frame, rects, box, 0, width / 2 - 0.5);
  context.stroke();
}

/** @type {(frame: Frame, rects: ArrayLike<number>, boxes: number[]) => void} */
function paintBoxes(frame, rects, boxes) {
  const { context, scene, camera, ink } = frame;
  const { boxStyle, boxFlags } = scene.columns;
  context.lineWidth = Math.max(1, 0.7 / camera.scale);
  let style;
  for (const box of boxes) {
    if (style !== ink.styles[boxStyle[box]]) {
      style = ink.styles[boxStyle[box]];
      context.fillStyle = style.fill;
      context.strokeStyle = style.stroke;
    }
    context.globalAlpha = opacityOf(frame, box);
    for (let copy = boxFlags[box] & Flag.STACKED ? 2 : 0; copy >= 0; copy--) {
      outline(frame, rects, box, copy * ink.stackOffset, 0);
      context.fill();
      context.stroke();
    }
  }
  for (const box of boxes) if (boxFlags[box] & Flag.MATCHED) ring(frame, rects, box, ink.match, 2.5);
}

/** @type {(frame: Frame, rects: ArrayLike<number>, boxes: number[]) => void} */
function paintSpecks(frame, rects, boxes) {
  const { context, scene, camera, ink } = frame;
  const { boxStyle, boxFlags } = scene.columns;
  const least = SPECK / camera.scale;
  let colour;
  for (const box of boxes) {
    const isMatched = boxFlags[box] & Flag.MATCHED;
    const wanted = isMatched ? ink.match : ink.styles[boxStyle[box]].stroke;
    if (colour !== wanted) context.fillStyle = colour = wanted;
    context.globalAlpha = opacityOf(frame, box);
    const width = Math.max(rects[4 * box + 2], isMatched ? 3 * least : least);
    context.fillRect(rects[4 * box], rects[4 * box + 1], width, Math.max(rects[4 * box + 3], least));
  }
}

/** @type {(frame: Frame, rects: ArrayLike<number>, boxes: number[]) => void} */
function paintTexts(frame, rects, boxes) {
  const { context, scene, camera, ink } = frame;
  const { boxStyle, boxCard, cardTexts, textAt, textWidth, textFont } = scene.columns;
  // Changing the font is dear, so each is set once.
  ink.fonts.forEach((font, index) => {
    if (font.size * camera.scale < SMALLEST_TEXT) return;
    context.font = `${font.weight} ${font.size}px ${font.family}`;
    context.textAlign = font.align;
    const share = font.align === 'left' ? 0 : font.align === 'right' ? 1 : 0.5;
    let colour;
    for (const box of boxes) {
      for (let text = cardTexts[boxCard[box]]; text < cardTexts[boxCard[box] + 1]; text++) {
        if (textFont[text] !== index) continue;
        const wanted = ink.styles[boxStyle[box]][font.ink];
        if (colour !== wanted) context.fillStyle = colour = wanted;
        context.globalAlpha = opacityOf(frame, box);
        const [x, y] = [rects[4 * box] + share * rects[4 * box + 2], rects[4 * box + 1]];
        context.fillText(
          scene.text(text),
          textAt[2 * text] + x,
          textAt[2 * text + 1] + y,
          textWidth[text] + 1,
        );
      }
    }
  });
}

/** @param {Frame} frame */
export function paint(frame) {
  const { context, pixelRatio, scene, camera, ink, selected = -1, hovered = -1 } = frame;
  const rects = frame.pose?.rects ?? scene.columns.boxRect;
  context.resetTransform();
  context.globalAlpha = 1;
  context.fillStyle = ink.background;
  context.fillRect(0, 0, context.canvas.width, context.canvas.height);
  const scale = camera.scale * pixelRatio;
  context.setTransform(
    scale,
    0,
    0,
    scale,
    Math.round(camera.x * pixelRatio),
    Math.round(camera.y * pixelRatio),
  );

  const { open, shut, specks } = findBoxes(frame, rects);
  paintBoxes(frame, rects, open);
  paintEdges(frame);
  paintSpecks(frame, rects, specks);
  paintBoxes(frame, rects, shut);
  const isDistant = ink.fonts[0].size * camera.scale < SMALLEST_TITLE;
  paintTexts(frame, rects, isDistant ? shut : open.concat(shut));
  if (hovered >= 0) ring(frame, rects, hovered, ink.styles[scene.columns.boxStyle[hovered]].stroke, 2);
  if (selected >= 0) ring(frame, rects, selected, ink.accent, 2);
  if (isDistant && !frame.pose) paintLandmarks(frame);
}
