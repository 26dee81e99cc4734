// Whether the page around an element is dark: by the site's own toggle first, and else by the system.

const systemIsDark = () => matchMedia('(prefers-color-scheme: dark)');

/** @param {Element} element */
function declaredScheme(element) {
  const words = [...element.classList, element.getAttribute('data-theme')];
  return words.find((word) => word === 'dark' || word === 'light');
}

/**
 * @param {Element} element
 * @returns {'light' | 'dark'}
 */
export function pageScheme(element) {
  const declared = declaredScheme(document.documentElement) ?? declaredScheme(document.body);
  if (declared) return declared;
  // Sites name their toggles in many ways, and all of them end in a background colour.
  for (let behind = element.parentElement; behind; behind = behind.parentElement) {
    const opaque = /^rgb\((\d+), (\d+), (\d+)\)$/.exec(getComputedStyle(behind).backgroundColor);
    if (opaque) return 0.3 * +opaque[1] + 0.6 * +opaque[2] + 0.1 * +opaque[3] < 128 ? 'dark' : 'light';
  }
  const { colorScheme } = getComputedStyle(element);
  if (colorScheme === 'dark' || colorScheme === 'light') return colorScheme;
  return systemIsDark().matches ? 'dark' : 'light';
}

/**
 * Calls `onChange` whenever the colours around `host` may have changed, until `signal` aborts.
 * @param {Element} host
 * @param {() => void} onChange
 * @param {AbortSignal} signal
 */
export function watchPageScheme(host, onChange, signal) {
  const observer = new MutationObserver(onChange);
  const onTransitionEnd = (/** @type {TransitionEvent} */ event) => {
    if (event.target === event.currentTarget) onChange();
  };
  for (const element of [document.documentElement, document.body]) {
    observer.observe(element, { attributes: true });
    element.addEventListener('transitionend', onTransitionEnd, { signal });
  }
  observer.observe(host, { attributeFilter: ['class', 'style', 'theme'] });
  systemIsDark().addEventListener('change', onChange, { signal });
  signal.addEventListener('abort', () => observer.disconnect());
}
