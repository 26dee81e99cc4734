// The URL's fragment holds the selection and the open groups, when the element is the whole page.

/** @typedef {import('./viewer.js').Viewer} Viewer */

// Browsers limit how often the history may be written.
const WRITE_DELAY_MS = 120;

/** @returns {import('./viewer.js').Place & {file?: string}} */
export function readPlace() {
  const params = new URLSearchParams(location.hash.slice(1));
  const place = {
    file: params.get('file'),
    program: params.get('program'),
    depth: params.get('depth'),
    direction: params.get('direction'),
    details: params.has('details') || null,
    toggled: params.has('toggled') ? params.getAll('toggled') : null,
    isolate: params.has('isolate') ? params.getAll('isolate') : null,
    select: params.get('select'),
  };
  return Object.fromEntries(Object.entries(place).filter(([, value]) => value !== null));
}

/** @param {Viewer} viewer */
function writePlace({ library, loaded, program, picture }) {
  const { depth, direction, details, toggled = [], isolate = [] } = picture.scene?.header.state ?? {};
  const params = new URLSearchParams();
  if (library.chosen > 0) params.set('file', library.entry.label);
  if (program && program !== loaded?.programs[0]) params.set('program', program);
  if (depth !== 'auto') params.set('depth', String(depth));
  if (direction !== 'down') params.set('direction', String(direction));
  if (details) params.set('details', 'true');
  for (const key of toggled) params.append('toggled', key);
  for (const key of isolate) params.append('isolate', key);
  if (picture.selection) params.set('select', picture.selection.key);
  history.replaceState(history.state, '', Object.assign(new URL(location.href), { hash: params.toString() }));
}

/** @param {Viewer} viewer */
export function keepPlaceInUrl(viewer) {
  const { signal } = viewer;
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  let timer;
  const write = () => {
    clearTimeout(timer);
    if (!viewer.isStandalone) return;
    timer = setTimeout(
      () => viewer.state === 'ready' && !signal.aborted && writePlace(viewer),
      WRITE_DELAY_MS,
    );
  };
  viewer.addEventListener('state', write);
  viewer.picture.addEventListener('select', write);
  const read = () =>
    viewer.isStandalone && viewer.open(viewer.library.entries, viewer.library.compared, readPlace());
  addEventListener('hashchange', read, { signal });
}
