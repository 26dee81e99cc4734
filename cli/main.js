#!/usr/bin/env node
import { parseArgs } from 'node:util';
import { UsageError, commandHelp, mainHelp } from './command.js';
import { print, reportError } from './terminal.js';

/** Loaded on demand, since start-up is most of a small job. @type {import('./command.js').CommandTable} */
const commands = {
  view: () => import('./commands/view.js'),
  info: () => import('./commands/info.js'),
  convert: () => import('./commands/convert.js'),
  canonicalize: () => import('./commands/canonicalize.js'),
  diff: () => import('./commands/diff.js'),
  hash: () => import('./commands/hash.js'),
  check: () => import('./commands/check.js'),
  stats: () => import('./commands/stats.js'),
  embed: () => import('./commands/embed.js'),
};

/** @param {string[]} args @param {import('./command.js').Command} command */
function parse(args, command) {
  try {
    const options = { ...command.options, help: /** @type {const} */ ({ type: 'boolean', short: 'h' }) };
    return parseArgs({ args, options, allowPositionals: true });
  } catch (error) {
    throw new UsageError(/** @type {Error} */ (error).message.split(/\.\s/)[0]);
  }
}

/** @param {string[]} argv */
async function main([name, ...args]) {
  if (name === '--version' || name === '-v') return print(`${(await import('./version.js')).version}\n`);
  if (name === 'help' && args.length > 0) return main([args[0], '--help']);
  if (['help', '--help', '-h'].includes(name)) return print(await mainHelp(commands));
  if (!Object.hasOwn(commands, name)) {
    const problem = name === undefined ? 'a command is missing' : `'${name}' is no command`;
    throw new UsageError(`${problem}; they are ${Object.keys(commands).join(', ')}. See 'fxlens --help'.`);
  }
  const command = (await commands[name]()).default;
  try {
    const { values, positionals } = parse(args, command);
    if (values.help) return print(await commandHelp(name, command));
    const [fewest, most] = command.operands;
    if (positionals.length < fewest || positionals.length > most)
      throw new UsageError(`usage: fxlens ${name} ${command.usage}`);
    return await command.run(positionals, values);
  } catch (error) {
    if (error instanceof UsageError) error.message += `. See 'fxlens ${name} --help'.`;
    throw error;
  }
}

main(process.argv.slice(2)).then(
  (status) => (process.exitCode ??= status ?? 0),
  (error) => (process.exitCode = reportError(error)),
);
