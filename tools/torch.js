import { join } from 'node:path';
import { condaPrefix } from './system.js';

/**
 * @param {string} [version] of PyTorch, installed on first use
 * @returns {string} the path of a Python that has it
 */
export function pythonWithTorch(version = '2.14.1') {
  const minor = Number(version.split('.')[1]);
  // The Python for which conda-forge built each release.
  const python = minor >= 13 ? '3.13' : minor >= 4 && minor <= 10 ? '3.12' : '3.11';
  const packages = [`python=${python}`, `pytorch=${version}=cpu*`, 'safetensors', 'networkx'];
  return join(condaPrefix(`torch-${version}`, packages), 'bin', 'python');
}
