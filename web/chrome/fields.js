// The controls that menus are made of.
import { fill, h, styled } from '../dom.js';
import { icon } from './icons.js';

/**
 * @param {string} label
 * @param {HTMLElement} control
 */
export const field = (label, control) => h('label', { class: 'field' }, h('span', {}, label), control);

/**
 * @param {[value: string, label: string][]} choices
 * @param {string} value
 * @param {(value: string) => unknown} [onChange]
 */
export function select(choices, value, onChange) {
  const options = choices.map(([choice, label]) =>
    h('option', { value: choice, selected: choice === value }, label),
  );
  const element = h('select', {}, options);
  element.onchange = () => onChange?.(element.value);
  return element;
}

/**
 * @param {boolean} checked
 * @param {(checked: boolean) => unknown} [onChange]
 */
export function checkbox(checked, onChange) {
  const element = h('input', { type: 'checkbox', checked });
  element.onchange = () => onChange?.(element.checked);
  return element;
}

/**
 * A toolbar button with a menu, whose content is made each time that it opens.
 * @param {import('./icons.js').IconName} iconName
 * @param {string} label
 * @param {(menu: HTMLElement) => import('../dom.js').Child} content
 */
export function menuButton(iconName, label, content) {
  const menu = h('div', { class: 'menu', popover: true, role: 'dialog', 'aria-label': label });
  const button = h(
    'button',
    { class: 'tool labelled', 'aria-label': label, 'aria-haspopup': 'dialog' },
    icon(iconName),
    h('span', {}, label),
  );
  button.popoverTargetElement = menu;
  menu.addEventListener('beforetoggle', ({ newState }) => {
    if (newState !== 'open') return;
    fill(menu, content(menu));
    const { bottom, right } = button.getBoundingClientRect();
    const top = Math.max(8, Math.min(bottom + 6, innerHeight - 320));
    styled(menu, {
      top: `${top + scrollY}px`,
      '--right': `${right + scrollX}px`,
      'max-height': `${innerHeight - top - 8}px`,
    });
  });
  return h('div', { class: 'needs-graph' }, button, menu);
}
