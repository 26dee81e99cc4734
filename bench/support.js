// Timing, and the table that every benchmark prints.
import { spawnSync } from 'node:child_process';

/** An answer that outlived its run would keep the next one from reusing its pages. */
const discard = async (action) => void (await action());

/** The median of several runs in milliseconds, after one to warm up. `collects` clears garbage before each. */
export async function median(action, runs = 7, collects = true) {
  const times = [];
  for (let run = 0; run <= runs; run++) {
    if (collects) globalThis.gc?.();
    const start = performance.now();
    await discard(action);
    times.push(performance.now() - start);
  }
  return times.slice(1).sort((a, b) => a - b)[runs >> 1];
}

/** The median time of a whole process. */
export function processTime(command, args, runs = 21) {
  return median(() => {
    const { status, stderr } = spawnSync(command, args, { stdio: ['ignore', 'ignore', 'pipe'] });
    if (status > 1 || status === null) throw new Error(`${command} ${args.join(' ')}: ${stderr}`);
  }, runs);
}

const figure = (value) => (value >= 100 ? value.toFixed(0) : value.toPrecision(3));

/**
 * One line: ours beside the peer's, and whether the target holds. Give `atMost` for a limit on ours / theirs, or
 * `timesFaster` for a floor on theirs / ours.
 */
export function compare(what, ours, peer, theirs, { atMost, timesFaster, unit = 'ms' } = {}) {
  const ratio = timesFaster ? `${figure(theirs / ours)}x faster` : `${figure(ours / theirs)}x`;
  const holds = timesFaster ? theirs / ours >= timesFaster : ours / theirs <= atMost;
  const target = timesFaster ? `at least ${timesFaster}x` : atMost && `at most ${atMost}x`;
  const verdict = target ? ` (${target}: ${holds ? 'met' : 'MISSED'})` : '';
  console.log(`${what}: ${figure(ours)} ${unit}; ${peer}: ${figure(theirs)} ${unit}; ${ratio}${verdict}`);
}
