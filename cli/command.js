// What a command is, and its help.

/**
 * @typedef {object} Flag
 * @property {'string' | 'boolean'} type
 * @property {string} help
 * @property {string} [value] What to call its value in the help.
 * @property {string} [short]
 * @property {boolean} [multiple]
 */

/**
 * @typedef {object} Command
 * @property {string} usage Its operands.
 * @property {[fewest: number, most: number]} operands
 * @property {string} description One line.
 * @property {Record<string, Flag>} options
 * @property {string | (() => Promise<string>)} [details] The end of its help.
 * @property {(operands: string[], flags: Record<string, any>) => Promise<number | void>} run Gives the exit status.
 */

/** @typedef {Record<string, () => Promise<{ default: Command }>>} CommandTable */

export class UsageError extends Error {}

/** Aligned rows. @param {string[][]} rows @param {number[]} [rightAligned] Columns. */
export function table(rows, rightAligned = []) {
  /** @type {number[]} */
  const widths = [];
  for (const row of rows) row.forEach((cell, i) => (widths[i] = Math.max(widths[i] ?? 0, cell.length)));
  /** @param {string} cell @param {number} i */
  const pad = (cell, i) => (rightAligned.includes(i) ? cell.padStart(widths[i]) : cell.padEnd(widths[i]));
  return rows.map((row) => `  ${row.map(pad).join('  ').trimEnd()}\n`).join('');
}

/** @param {CommandTable} commands */
export async function mainHelp(commands) {
  const rows = Object.entries(commands).map(async ([name, load]) => [
    name,
    (await load()).default.description,
  ]);
  return `View, compare and convert PyTorch graph files, without Python.

Usage: fxlens COMMAND [OPTIONS]

Commands:
${table(await Promise.all(rows))}
A FILE is a .pt2 archive, a program's JSON, an FX pickle or FX text: a path, a URL, or - for standard input.
The exit status is 0 for success, 1 for a difference or a problem found, and 2 for bad input or usage.
'fxlens COMMAND --help' says more; 'fxlens --version' prints the version.
`;
}

/** @param {string} name @param {Command} command */
export async function commandHelp(name, { usage, description, options, details }) {
  const rows = Object.entries(options).map(([flag, { short, value, help }]) => [
    `${short ? `-${short}, ` : ''}--${flag}${value ? ` ${value}` : ''}`,
    help,
  ]);
  const more = typeof details === 'function' ? await details() : details;
  return `${description}.

Usage: fxlens ${name} ${usage} [OPTIONS]

Options:
${table([...rows, ['-h, --help', 'Print this help']])}${more ? `\n${more.trimEnd()}\n` : ''}`;
}
