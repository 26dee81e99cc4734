import { Flag } from './scene.js';

/** @typedef {import('./paint.js').Frame} Frame */

// Screen sizes, in CSS pixels, below which a detail is left out.
const SHORTEST_EDGE = 3;
const SMALLEST_ARROW = 2;
const SMALLEST_CURVE = 3;
// Past this many edges on screen they are a haze, and an even sample of them looks the same.
const MOST_EDGES = 2500;
// A long path is slow to rasterize.
const EDGES_PER_PATH = 32;

/** @type {(frame: Frame, edge: number, view: import('./scene.js').Rect) => void} */
function trace({ context, scene, camera }, edge, view) {
  const { edgePoints, points } = scene.columns;
  const { runsDown } = scene;
  const along = runsDown ? 1 : 0;
  const from = runsDown ? view.y : view.x;
  const to = from + (runsDown ? view.height : view.width);
  const leastBend = SMALLEST_CURVE / camera.scale;
  let isDrawing = false;
  for (let at = 2 * edgePoints[edge], last = 2 * edgePoints[edge + 1] - 2; at < last; at += 2) {
    if (points[at + 2 + along] < from || points[at + along] > to) continue;
    const x0 = points[at];
    const y0 = points[at + 1];
    const x1 = points[at + 2];
    const y1 = points[at + 3];
    if (!isDrawing) context.moveTo(x0, y0);
    isDrawing = true;
    if (Math.abs(x1 - x0) < leastBend || Math.abs(y1 - y0) < leastBend) context.lineTo(x1, y1);
    else if (runsDown) context.bezierCurveTo(x0, (y0 + y1) / 2, x1, (y0 + y1) / 2, x1, y1);
    else context.bezierCurveTo((x0 + x1) / 2, y0, (x0 + x1) / 2, y1, x1, y1);
  }
}

/** @type {(frame: Frame, edge: number) => void} */
function arrowhead({ context, scene, ink }, edge) {
  const { edgePoints, points } = scene.columns;
  const x = points[2 * edgePoints[edge + 1] - 2];
  const y = points[2 * edgePoints[edge + 1] - 1];
  const [forwardX, forwardY] = scene.runsDown ? [0, 1] : [1, 0];
  const { length, width } = ink.arrow;
  context.moveTo(x - (forwardY * width) / 2, y - (forwardX * width) / 2);
  context.lineTo(x + (forwardY * width) / 2, y + (forwardX * width) / 2);
  context.lineTo(x + forwardX * length, y + forwardY * length);
}

/** @type {(frame: Frame, edges: number[], style: {colour: string, width: number, dash: number[]}, opacity: number) => void} */
function paintAlike(frame, edges, { colour, width, dash }, opacity) {
  const { context, camera, ink, pose } = frame;
  const view = camera.visible;
  const hasDetail = ink.arrow.length * camera.scale >= SMALLEST_ARROW;
  context.globalAlpha = opacity * (pose?.fade ?? 1);
  context.strokeStyle = context.fillStyle = colour;
  context.lineWidth = Math.max(width, (0.5 * width) / camera.scale);
  context.setLineDash(hasDetail ? dash : []);
  for (let start = 0; start < edges.length; start += EDGES_PER_PATH) {
    const batch = edges.slice(start, start + EDGES_PER_PATH);
    context.beginPath();
    for (const edge of batch) trace(frame, edge, view);
    context.stroke();
    if (!hasDetail) continue;
    context.beginPath();
    for (const edge of batch) arrowhead(frame, edge);
    context.fill();
  }
  context.setLineDash([]);
}

/** @param {Frame} frame */
export function paintEdges(frame) {
  const { scene, camera, ink, selected } = frame;
  const { edgeBounds, edgeEnds, edgeStyle, edgeFlags } = scene.columns;
  const { x, y, width, height } = camera.visible;
  const shortest = SHORTEST_EDGE / camera.scale;
  const [onScreen, ofSelection] = /** @type {number[][]} */ ([[], []]);
  for (let edge = 0, count = scene.header.edges; edge < count; edge++) {
    const top = edgeBounds[4 * edge + 1];
    const tall = edgeBounds[4 * edge + 3];
    if (top > y + height || top + tall < y - 16) continue;
    const left = edgeBounds[4 * edge];
    const wide = edgeBounds[4 * edge + 2];
    if (left > x + width + 16 || left + wide < x - 16 || wide + tall < shortest) continue;
    const isSelected = edgeEnds[2 * edge] === selected || edgeEnds[2 * edge + 1] === selected;
    // An edge that shares a stub lies on another. It is drawn only if that shows something.
    const isCovered =
      edgeFlags[edge] & Flag.SHARES_STUB && !((edgeFlags[edge] ^ edgeFlags[edge - 1]) & Flag.DIMMED);
    if (isCovered && edgeEnds[2 * edge] !== selected) continue;
    (isSelected && ofSelection.length < MOST_EDGES ? ofSelection : onScreen).push(edge);
  }

  /** @type {number[][]} by style, the dimmed ones apart */
  const alike = [];
  const stride = Math.ceil(onScreen.length / MOST_EDGES);
  for (let at = 0; at < onScreen.length; at += stride) {
    const edge = onScreen[at];
    (alike[2 * edgeStyle[edge] + (edgeFlags[edge] & Flag.DIMMED)] ??= []).push(edge);
  }
  alike.forEach((edges, key) => paintAlike(frame, edges, ink.edges[key >> 1], key & 1 ? ink.dimmed : 1));
  ink.edges.forEach((pen, style) => {
    // In a comparison the colour of an edge has a meaning.
    const colour = pen.name === 'added' || pen.name === 'removed' ? pen.colour : ink.accent;
    const edges = ofSelection.filter((edge) => edgeStyle[edge] === style);
    paintAlike(frame, edges, { ...pen, colour, width: 1.75 }, 1);
  });
}
