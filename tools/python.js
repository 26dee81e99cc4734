// Runs a Python script with the PyTorch that the project follows.
import { main, run } from './system.js';
import { pythonWithTorch } from './torch.js';

await main(() => run(pythonWithTorch(), process.argv.slice(2), { stdio: 'inherit' }));
