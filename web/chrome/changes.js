// Steps through the changes of a comparison.
import { h } from '../dom.js';
import { formatCount, plural } from '../format.js';
import { iconButton } from './icons.js';

export class Changes {
  #label = h('span', { class: 'position', 'aria-live': 'polite' });
  element = h(
    'div',
    { class: 'cluster changes', hidden: true },
    this.#label,
    iconButton('up', 'Previous change', () => this.step(-1)),
    iconButton('down', 'Next change', () => this.step(1)),
  );
  /** @type {Promise<import('../picture.js').Link[]>} */
  links = Promise.resolve([]);
  #at = -1;
  #viewer;

  /** @param {import('../viewer.js').Viewer} viewer */
  constructor(viewer) {
    this.#viewer = viewer;
    viewer.addEventListener('state', () => {
      this.element.hidden = viewer.state !== 'ready' || !viewer.loaded?.other;
      this.links = this.element.hidden ? Promise.resolve([]) : viewer.picture.ask('changes');
      this.#at = -1;
      viewer.attempt(this.#render());
    });
    viewer.picture.addEventListener('select', () => viewer.attempt(this.#render()));
  }

  async #render() {
    if (this.element.hidden) return this.#label.replaceChildren();
    const links = await this.links;
    const at = links.findIndex(({ item }) => item === this.#viewer.picture.selection?.item);
    if (at >= 0) this.#at = at;
    const total = links.length > 0 ? plural(links.length, 'change') : 'No node differs';
    this.#label.textContent = at < 0 ? total : `${formatCount(at + 1)} of ${total}`;
    for (const button of this.element.querySelectorAll('button')) button.hidden = links.length === 0;
  }

  /** @param {1 | -1} step */
  async step(step) {
    const links = await this.links;
    if (links.length === 0) return;
    this.#at = this.#at < 0 && step < 0 ? links.length - 1 : (this.#at + step + links.length) % links.length;
    await this.#viewer.goTo({ item: links[this.#at].item });
    this.#viewer.panel.follow(true);
  }
}
