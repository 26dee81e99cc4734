// Archives with weights of any layout, and safetensors files, made and read independently of the core.
import { unzip, zip } from '../zip.js';

const FLOAT32 = 7;
const symbolic = (number) => ({ as_int: number });

/** A copy of a raw archive whose state dict is `views`, over `payloads`, which are [name, bytes] pairs. */
export function withWeights(archive, views, payloads, zipOptions) {
  const entries = unzip(archive);
  const configName = [...entries.keys()].find((name) => name.endsWith('_weights_config.json'));
  const config = views.map(({ name, payload, sizes, strides, offset = 0, dtype = FLOAT32 }) => [
    name,
    {
      path_name: payload,
      is_param: false,
      use_pickle: false,
      tensor_meta: {
        dtype,
        sizes: sizes.map(symbolic),
        requires_grad: false,
        device: { type: 'cpu', index: null },
        strides: strides.map(symbolic),
        storage_offset: symbolic(offset),
        layout: 7,
      },
    },
  ]);
  entries.set(configName, JSON.stringify({ config: Object.fromEntries(config) }));
  for (const [name, bytes] of payloads) entries.set(configName.replace(/[^/]*$/, name), bytes);
  return zip([...entries], zipOptions);
}

/** From each name to its `dtype`, `shape` and `data`. */
export function parseSafetensors(file) {
  const bytes = Buffer.from(file);
  const start = 8 + bytes.readUInt32LE(0);
  const tensors = Object.entries(JSON.parse(bytes.toString('utf8', 8, start))).filter(
    ([name]) => name !== '__metadata__',
  );
  return Object.fromEntries(
    tensors.map(
      ([
        name,
        {
          dtype,
          shape,
          data_offsets: [from, to],
        },
      ]) => [name, { dtype, shape, data: bytes.subarray(start + from, start + to) }],
    ),
  );
}

export function makeSafetensors(tensors) {
  let end = 0;
  const places = Object.entries(tensors).map(([name, { dtype, shape, data }]) => [
    name,
    { dtype, shape, data_offsets: [end, (end += data.length)] },
  ]);
  const header = Buffer.from(JSON.stringify(Object.fromEntries(places)));
  return Buffer.concat([
    Buffer.from(BigUint64Array.of(BigInt(header.length)).buffer),
    header,
    ...Object.values(tensors).map(({ data }) => data),
  ]);
}
