// A view in the worker, the stage that shows it, and what is selected in it.
import { Scene } from './canvas/scene.js';
import { call, create } from './worker/connection.js';

/**
 * @typedef {object} Link
 * @property {number} item
 * @property {string} key names the item in a URL, and for `select`
 * @property {string} kind
 * @property {string} title
 * @property {string} detail
 * @property {string} path
 * @property {'added' | 'removed' | 'changed'} [change]
 */
/** @typedef {{graph: number, node: number}} NodeAddress */
/**
 * @typedef {object} Surroundings
 * @property {number | null} shown
 * @property {Link[]} crumbs
 * @property {Link[]} producers
 * @property {Link[]} consumers
 * @property {number | null} graph
 * @property {number | null} node
 * @property {NodeAddress | null} [before]
 * @property {NodeAddress | null} [after]
 * @property {string[]} [changes]
 * @property {string | null} number
 * @property {{open: boolean, className: string, operators: number, hidden: number, repeats: number,
 *   families: {label: string, count: number}[]} | null} group
 */
/** @typedef {Link & Surroundings} Description */
/** @typedef {{item: number} | {key: string} | NodeAddress} Address */
/** @typedef {Record<string, unknown>} Options */

/** Dispatches `scene` and `select`. */
export class Picture extends EventTarget {
  /** @type {Description | null} */
  selection = null;
  /** @type {import('./canvas/ink.js').Palette | undefined} */
  palette;
  /** @type {string | undefined} */
  tracedToward;
  /** @type {{by: string, data?: string, dim?: string[]}} */
  colouring = { by: 'family' };
  #stage;
  #handle = 0;
  #life = new AbortController();

  /** @param {import('./canvas/stage.js').Stage} stage */
  constructor(stage) {
    super();
    this.#stage = stage;
  }

  get scene() {
    return this.#stage.scene;
  }

  close() {
    this.#life.abort();
    this.#stage.clear();
    this.selection = null;
    this.tracedToward = undefined;
    this.colouring = { by: 'family' };
  }

  /**
   * @param {import('./worker/remote-model.js').RemoteModel} model
   * @param {Options} options
   */
  async open(model, options) {
    this.close();
    this.#life = new AbortController();
    this.#handle = await create('view', [model.handle, options], this.#life);
    const [palette, bytes] = await Promise.all([this.ask('palette'), this.#fetchScene('scene')]);
    this.palette = palette;
    this.#show(new Scene(bytes));
  }

  /**
   * Runs a command that answers with JSON.
   * @param {string} command
   * @param {Options} [options]
   */
  ask(command, options = {}) {
    return call('ask', [this.#handle, command, options], this.#life);
  }

  /**
   * @param {string} command
   * @param {Options} [options]
   */
  #fetchScene(command, options = {}) {
    return call('scene', [this.#handle, command, options], this.#life);
  }

  /**
   * @param {Scene} scene
   * @param {number[]} [anchors]
   */
  #show(scene, anchors) {
    this.#stage.show(scene, anchors);
    this.dispatchEvent(new Event('scene'));
  }

  /** @param {Description | null} selection */
  #setSelection(selection) {
    this.selection = selection;
    this.#stage.selected = this.scene?.boxOf(selection?.shown) ?? -1;
    this.#stage.invalidate();
    this.dispatchEvent(new Event('select'));
  }

  /** @returns {number[]} the items that should stay where they are, the most important first */
  #anchors() {
    const { selection } = this;
    const around = selection ? [selection, ...selection.crumbs.toReversed()].map(({ item }) => item) : [];
    return [...around, ...this.#stage.itemsAtCentre()];
  }

  /**
   * Runs a command that answers with a scene.
   * @param {string} command
   * @param {Options} options
   * @param {number[]} [anchors] none places the camera afresh
   * @param {number} [item] the item to be selected afterwards
   */
  async #change(command, options, anchors = this.#anchors(), item = undefined) {
    const before = this.selection;
    const selected = item ?? before?.item;
    const [bytes, selection] = await Promise.all([
      this.#fetchScene(command, options),
      selected === undefined ? null : this.ask('describe', { item: selected }),
    ]);
    // Answers come in order, so flags are for the scene on the stage. Without one, the first will have them.
    if (options.flagsOnly && !this.scene) return;
    this.#show(new Scene(bytes, options.flagsOnly ? this.scene : undefined), anchors);
    this.#setSelection(item !== undefined || this.selection === before ? selection : this.selection);
  }

  /**
   * @param {number} item
   * @param {boolean} [deep]
   */
  toggle(item, deep = false) {
    return this.#change('toggle', { item, deep }, [item, ...this.#anchors()], item);
  }

  /** @param {import('./canvas/scene.js').ViewState} settings */
  set(settings) {
    const startsAfresh = 'direction' in settings || !this.#stage.isSteered;
    return this.#change('set', settings, startsAfresh ? [] : undefined);
  }

  /** @param {string} query */
  highlight(query) {
    return this.#change('highlight', { query, flagsOnly: true });
  }

  /** @param {string} [toward] nothing clears the trace */
  trace(toward) {
    this.tracedToward = toward;
    return this.#change('trace', { ...(toward && { item: this.selection?.item, toward }), flagsOnly: true });
  }

  /** @param {Options} [options] nothing draws everything again */
  async isolate(options) {
    this.tracedToward = undefined;
    await this.#fetchScene('trace', { flagsOnly: true });
    await this.#change('isolate', options ?? {}, options ? [] : undefined);
  }

  /** @param {Picture['colouring']} options */
  async colour(options) {
    await this.#change('colour', options);
    this.colouring = options;
    this.dispatchEvent(new Event('select'));
  }

  /** @param {Address} [address] nothing clears the selection */
  async select(address) {
    this.#setSelection(address ? await this.ask('describe', address) : null);
  }

  /**
   * Selects an item, opens the groups around it and brings it on screen.
   * @param {Address} address
   * @returns {Promise<boolean>} whether there is such an item
   */
  async goTo(address) {
    /** @type {Description | null} */
    const found = await this.ask('describe', address);
    if (!found) return false;
    const { item, shown } = found;
    if (shown === item) this.#setSelection(found);
    else
      await this.#change('reveal', { item }, shown === null ? undefined : [shown, ...this.#anchors()], item);
    this.#stage.revealSelected(shown !== item);
    return true;
  }
}
