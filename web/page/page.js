// Opens what the URL names: ?src=URL, which may repeat, and &compare=URL.

const lens = /** @type {import('../element.js').FxLensElement} */ (document.querySelector('fx-lens'));
const query = new URLSearchParams(location.search);

lens.addEventListener('fx-ready', (event) => {
  document.title = `${/** @type {CustomEvent} */ (event).detail.label} – fxlens`;
});
// A reload cannot bring back a file that the user chose, and should not bring back another.
lens.addEventListener('fx-open', () => history.replaceState(null, '', location.pathname));

if (query.has('src')) {
  // The element shows its own failures.
  lens.open(query.getAll('src'), { compare: query.get('compare') ?? undefined }).catch(() => {});
}
