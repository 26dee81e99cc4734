// The tabs beside the picture. A tab's sheet is made when it is first shown, and kept for that program.
import { furtherTabs } from '#edition';
import { iconButton } from '../chrome/icons.js';
import { fill, h } from '../dom.js';
import { capitalized } from '../format.js';
import { changesTab } from './changes.js';
import { modelTab } from './model.js';
import { nodeTab } from './node.js';
import { signatureTab } from './signature.js';

/** @typedef {import('../viewer.js').Viewer} Viewer */
/**
 * Fills `sheet`. What it returns is called each time that the sheet is shown, and when the selection changes.
 * @typedef {(viewer: Viewer, sheet: HTMLElement) => Promise<((subject?: string) => unknown) | void>} Tab
 */

/** @type {Record<string, Tab>} */
const TABS = {
  node: nodeTab,
  changes: changesTab,
  signature: signatureTab,
  ...furtherTabs,
  model: modelTab,
};
// Below this width of the viewer, the panel would crowd out the first picture.
const ROOMY = 1000;

export class SidePanel {
  #tabs = h('div', { class: 'tabs', role: 'tablist', 'aria-label': 'Panels' });
  #grip = h('div', { class: 'grip' });
  element = h('div', { class: 'panel', hidden: true }, this.#grip, this.#tabs);
  toggle = iconButton('panel', 'Side panel', () => this.#setOpen(Boolean(this.element.hidden)));
  /** @type {Map<string, {sheet: HTMLElement, made: ReturnType<Tab>}>} */
  #sheets = new Map();
  #current = '';
  /** @type {boolean | undefined} */
  #isOpen;
  #viewer;

  /** @param {Viewer} viewer */
  constructor(viewer) {
    this.#viewer = viewer;
    this.toggle.classList.add('needs-graph');
    viewer.addEventListener('state', () => this.reset());
    viewer.picture.addEventListener('select', () => this.#refresh());
    this.#tabs.onkeydown = ({ key }) => {
      const step = { ArrowLeft: -1, ArrowRight: 1 }[key];
      if (!step) return;
      const { names } = this;
      this.show(names[(names.indexOf(this.#current) + step + names.length) % names.length]);
      /** @type {HTMLElement} */ (this.#tabs.querySelector('[tabindex="0"]')).focus();
    };
    const grip = this.#grip;
    grip.onpointerdown = (event) => {
      event.preventDefault();
      grip.setPointerCapture(event.pointerId);
    };
    grip.onpointermove = ({ pointerId, clientX }) => {
      if (!grip.hasPointerCapture(pointerId)) return;
      this.element.style.setProperty('--width', `${this.element.getBoundingClientRect().right - clientX}px`);
    };
  }

  /** The tabs on offer. */
  get names() {
    const { host, loaded } = this.#viewer;
    const wanted = host.getAttribute('panels')?.split(/[\s,]+/) ?? Object.keys(TABS);
    return wanted.filter((name) => Object.hasOwn(TABS, name) && (name !== 'changes' || loaded?.other));
  }

  reset() {
    const { names } = this;
    const { isStandalone, root, picture, loaded, state } = this.#viewer;
    for (const { sheet } of this.#sheets.values()) sheet.remove();
    this.#sheets.clear();
    const tab = (/** @type {string} */ name) =>
      h('button', { role: 'tab', id: `${name}-tab`, click: () => this.show(name) }, capitalized(name));
    fill(this.#tabs, names.map(tab));
    this.toggle.hidden = names.length === 0;
    if (state === 'empty') return;
    const first = picture.selection ? 'node' : loaded?.other ? 'changes' : 'signature';
    const wanted = ['', 'node', 'signature'].includes(this.#current) ? first : this.#current;
    if (state === 'ready') this.#current = names.includes(wanted) ? wanted : names[0];
    this.#setOpen((this.#isOpen ??= isStandalone && root.clientWidth >= ROOMY));
  }

  /**
   * @param {boolean} isOpen
   * @param {string} [subject]
   */
  #setOpen(isOpen, subject) {
    this.#isOpen = isOpen;
    this.element.hidden = !isOpen || this.names.length === 0;
    this.toggle.ariaExpanded = String(isOpen);
    this.#refresh(subject);
  }

  /**
   * @param {string} name
   * @param {string} [subject] what the tab should show, such as a tensor's name
   */
  show(name, subject) {
    if (!this.names.includes(name)) return;
    this.#current = name;
    this.#setOpen(true, subject);
  }

  /**
   * Turns to the selection, unless the tab in front follows it by itself.
   * @param {boolean} opens whether to do so if the panel is closed
   */
  follow(opens) {
    if (this.element.hidden ? opens : !['node', 'code'].includes(this.#current)) this.show('node');
  }

  /** @param {string} [subject] */
  async #refresh(subject) {
    const name = this.#current;
    if (this.element.hidden || this.#viewer.state !== 'ready') return;
    for (const tab of /** @type {HTMLCollectionOf<HTMLElement>} */ (this.#tabs.children)) {
      const isCurrent = tab.id === `${name}-tab`;
      tab.ariaSelected = String(isCurrent);
      tab.tabIndex = isCurrent ? 0 : -1;
    }
    const { sheet, made } = this.#sheets.get(name) ?? this.#make(name);
    for (const other of this.#sheets.values()) other.sheet.hidden = other.sheet !== sheet;
    try {
      const update = await made;
      await update?.(subject);
    } catch (error) {
      fill(sheet, h('p', { class: 'muted' }, capitalized(/** @type {Error} */ (error).message)));
    }
  }

  /** @param {string} name */
  #make(name) {
    const attributes = { class: 'sheet', role: 'tabpanel', tabindex: 0, 'aria-labelledby': `${name}-tab` };
    const sheet = h('div', attributes, h('p', { class: 'muted' }, 'Reading…'));
    this.element.append(sheet);
    const entry = { sheet, made: TABS[name](this.#viewer, sheet) };
    this.#sheets.set(name, entry);
    return entry;
  }
}
