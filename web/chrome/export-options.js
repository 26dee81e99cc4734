// A field for each option that a format takes. docs/converting.md says what they do.
import { h } from '../dom.js';
import { checkbox, field, select } from './fields.js';
import { chooseFile } from './intake.js';

/** @typedef {{element: HTMLElement, read: () => unknown}} Control */

/** @returns {Control} */
function flag() {
  const element = checkbox(false);
  return { element, read: () => element.checked || undefined };
}

/** @type {(choices: string[]) => () => Control} the first choice is the default */
const choice = (choices) => () => {
  const element = select(
    choices.map((name) => [name, name]),
    choices[0],
  );
  return { element, read: () => (element.selectedIndex > 0 ? element.value : undefined) };
};

/** @type {(placeholder: string, isList?: boolean) => () => Control} */
const text = (placeholder, isList) => () => {
  const element = h('input', { placeholder, spellcheck: 'false', autocapitalize: 'off' });
  const read = () => element.value.trim() || undefined;
  return { element, read: () => (isList ? read()?.split(/\s*,\s*(?![^[(]*[\])])/) : read()) };
};

/** @returns {Control} */
function file() {
  /** @type {File | undefined} */
  let chosen;
  const click = () => chooseFile((file) => (element.textContent = (chosen = file).name), '.safetensors');
  const element = h('button', { type: 'button', class: 'button', click }, 'Choose…');
  return { element, read: () => chosen };
}

/** @type {Record<string, [label: string, make: () => Control]>} */
const OPTIONS = {
  theme: ['Theme', choice(['auto', 'light', 'dark'])],
  table: ['Table', choice(['nodes', 'tensors', 'signature'])],
  tensor: ['Tensors', text('all, or *.weight', true)],
  torch: ['For PyTorch', text('the newest, or 2.6')],
  stripWeights: ['Strip the weights', flag],
  weights: ['Weights from', file],
  device: ['Device', text('as saved, or cpu')],
  dropMeta: ['Drop metadata', text('stack_trace, …', true)],
  allowOps: ['Allowed operators', text('all, or aten., …', true)],
  stackTraces: ['Keep stack traces', flag],
};

const PROGRAM_OPTIONS = ['device', 'dropMeta'];

/**
 * @param {import('../viewer.js').Viewer} viewer
 * @param {{name: string, options: string[]}} format
 */
export function optionFields({ picture, program, loaded }, { name: format, options: names }) {
  const holdsProgram = /^(pt2|json|py|graph-pickle|gpickle|entangle-text)$/.test(format);
  const isDrawing = names.includes('depth');
  // A drawing shows what the screen does, and a package stays whole unless the user says otherwise.
  const { by, ...numbers } = picture.colouring;
  const known = {
    ...picture.scene?.header.state,
    program,
    ...(by !== 'family' && { colour: by, ...numbers }),
  };
  const implied = Object.entries(known).filter(([name]) => names.includes(name));
  // Every format takes these, but they mean something only where a program is written.
  const isOffered = (/** @type {string} */ name) =>
    names.includes(name) && (holdsProgram || !PROGRAM_OPTIONS.includes(name));
  const controls = Object.entries(OPTIONS)
    .filter(([name]) => isOffered(name))
    .map(([name, [label, make]]) => ({ name, label, ...make() }));
  if (names.includes('stripWeights') && Number(loaded?.info.graphs.length) > 1) {
    const element = checkbox(false);
    controls.unshift({
      name: 'program',
      label: 'This program only',
      element,
      read: () => (element.checked ? program : undefined),
    });
  }
  return {
    fields: controls.map(({ label, element }) => field(label, element)),
    read: () => ({
      ...Object.fromEntries([...implied, ...controls.map(({ name, read }) => [name, read()])]),
      other: isDrawing ? loaded?.other?.handle : undefined,
    }),
  };
}
