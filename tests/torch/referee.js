// Questions for PyTorch, gathered so that each release starts once.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { pythonWithTorch } from '../../tools/torch.js';
import { root, scratchFolder, withModel } from '../support.js';

export const CURRENT = '2.14.1';
export const OLDER = ['2.6.0', '2.8.0', '2.9.1'];

export const nameOf = (path) => basename(path, '.pt2');

export class Referee {
  /** By release, a Map from each question to those who asked it. */
  #asked = new Map();

  constructor(t) {
    this.folder = scratchFolder(t);
  }

  /** Equal bytes get the same path, so that PyTorch is asked about them once. */
  save(bytes, extension = 'pt2') {
    const path = join(this.folder, `${createHash('sha1').update(bytes).digest('hex')}.${extension}`);
    writeFileSync(path, bytes);
    return path;
  }

  async convert(path, options, format = 'pt2') {
    return this.save(await withModel(path, (model) => model.export(format, options)), format);
  }

  #add(release, question, asker) {
    if (!this.#asked.has(release)) this.#asked.set(release, new Map());
    const questions = this.#asked.get(release);
    const key = JSON.stringify(question);
    questions.set(key, [...(questions.get(key) ?? []), asker]);
  }

  /** `check` throws if the answer to the question, one of referee.py, is wrong. */
  ask(release, label, question, check) {
    this.#add(release, question, { label, check });
  }

  /** Asks whether the archive at `path` gives the outputs in the facts of `source`. */
  expectOutputs(release, label, path, source) {
    const question = ['gives_outputs', path, nameOf(source), source.replace(/pt2$/, 'facts.json')];
    this.ask(release, `${source}, ${label}`, question, (answer) => assert.equal(answer, true));
  }

  /** Asks a question whose answer other checks compare with. They read it from `value`. */
  learn(release, question) {
    const learned = {};
    this.#add(release, question, { label: question.join(' '), learned });
    return learned;
  }

  /** Has `release` save programs of unusual.py, and gives the path of each by its name. */
  saveUnusual(release, names) {
    const folder = join(this.folder, release);
    mkdirSync(folder);
    this.learn(release, ['save_unusual', folder, names]);
    return Object.fromEntries(names.map((name) => [name, join(folder, `${name}.pt2`)]));
  }

  async #answers(release, questions) {
    const path = join(this.folder, `${release}.questions`);
    writeFileSync(path, `[${[...questions.keys()]}]`);
    const python = spawn(pythonWithTorch(release), [join(root, 'tests/torch/referee.py'), path], {
      stdio: ['ignore', 'ignore', 'inherit'],
    });
    const [status, signal] = await once(python, 'exit');
    if (status !== 0) throw new Error(`PyTorch ${release} ended with ${signal ?? status}`);
    return JSON.parse(readFileSync(join(this.folder, `${release}.answers`), 'utf8'));
  }

  /** Runs all that has been asked, and throws one error that lists each wrong answer. */
  async judge() {
    const asked = [...this.#asked];
    this.#asked = new Map();
    const answers = await Promise.all(asked.map(([release, questions]) => this.#answers(release, questions)));
    const checks = asked.flatMap(([release, questions], r) =>
      [...questions.values()].flatMap((each, q) =>
        each.map((one) => ({ ...one, release, answer: answers[r][q] })),
      ),
    );
    for (const { learned, answer } of checks) if (learned) learned.value = answer;
    const faults = checks.flatMap(({ label, check, release, answer }) => {
      try {
        if (answer.error) throw new Error(answer.error);
        check?.(answer);
        return [];
      } catch (error) {
        return `${label}, in PyTorch ${release}: ${error.message.slice(0, 800)}`;
      }
    });
    if (faults.length > 0) throw new Error(faults.join('\n'));
    return checks.length;
  }
}
