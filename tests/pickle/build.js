// Pickles made by hand, for what PyTorch would not write.
class Instance {
  constructor(name, args, state) {
    Object.assign(this, { name, args, state });
  }
}

/** `call('module name', [arguments])`. An array is a tuple, and a plain object a dict. */
export const call = (name, args = []) => new Instance(name, args);
export const instance = (name, state) => new Instance(name, undefined, state);
export const list = (...items) => Object.assign(items, { isList: true });

const word = (number) => Buffer.from(Int32Array.of(number).buffer);

/** Objects that are shared stay so. Only lists, dicts and instances may lie on a cycle. */
export function pickle(root) {
  const parts = [];
  const memo = new Map();
  const put = (...pieces) => parts.push(...pieces.map((piece) => Buffer.from(piece, 'latin1')));
  const remember = (value) => put('r', word(memo.set(value, memo.size).size - 1));
  const marked = (items, opcode) => (put('('), items.forEach(write), put(opcode));
  function write(value) {
    if (value === null) return put('N');
    if (typeof value === 'boolean') return put(value ? '\x88' : '\x89');
    if (typeof value === 'number') return put('J', word(value));
    if (typeof value === 'string') return put('X', word(Buffer.byteLength(value)), Buffer.from(value));
    if (memo.has(value)) return put('j', word(memo.get(value)));
    if (value instanceof Instance) {
      put(`c${value.name.replace(' ', '\n')}\n`);
      marked(value.args ?? [], value.args ? 'tR' : 't\x81');
      remember(value);
      return value.state && (write(value.state), put('b'));
    }
    if (Array.isArray(value) && !value.isList) return (marked(value, 't'), remember(value));
    put(value.isList ? ']' : '}');
    remember(value);
    return value.isList ? marked(value, 'e') : marked(Object.entries(value).flat(), 'u');
  }
  put('\x80\x04');
  write(root);
  put('.');
  return Buffer.concat(parts);
}

export const standIn = (name, state) => instance(`torch.fx._graph_pickler ${name}`, state);

export function node(name, op, target, args = [], meta = {}) {
  const data = typeof target === 'string' ? standIn('_OpStrPickleData', { name: target }) : target;
  return standIn('_NodePickleData', { name, op, target: data, args, kwargs: {}, type: null, meta });
}

export const graphModule = (nodes, dict = {}) =>
  call('torch.fx._graph_pickler _GraphModulePickleData.unpickle', [
    standIn('_GraphModulePickleData', { gm_dict: dict, graph: standIn('_GraphPickleData', { nodes }) }),
    null,
  ]);

/** A module that returns `x.method(...args)`. */
export function moduleCalling(args, meta = {}) {
  const x = node('x', 'placeholder', 'x');
  const y = node('y', 'call_method', 'method', [x, ...args], meta);
  return graphModule([x, y, node('output', 'output', 'output', [y])]);
}
