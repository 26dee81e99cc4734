import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import { root } from '../../tools/system.js';
import { example, folderWith, output } from './support.js';

const PROGRAM = String.raw`
#include <fxlens.h>
#include <stdio.h>

/* The program's own zlib must neither clash with the library's nor replace it. */
unsigned long crc32(void) { return 0; }

static bool print(void *file, const void *bytes, size_t length) { return fwrite(bytes, 1, length, file) == length; }

int main(void) {
    static char bytes[1 << 20];
    fxl_source source = fxl_memory_source(bytes, fread(bytes, 1, sizeof bytes, stdin));
    fxl_sink sink = {stdout, print};
    fxl_model *model;
    fxl_error error;
    if (fxl_load(&source, &model, &error) || fxl_report(model, "info", NULL, &sink, &error)) {
        fputs(error.message, stderr);
        return 1;
    }
    fxl_model_free(model);
    return 0;
}
`;

test('a C program finds the installed library through CMake and reads a model', (t) => {
  const folder = folderWith(t, {
    'app.c': PROGRAM,
    'CMakeLists.txt': `cmake_minimum_required(VERSION 4.4)
      project(app C)
      set(CMAKE_C_STANDARD 11)
      find_package(fxlens 0.1 REQUIRED)
      add_executable(app app.c)
      target_link_libraries(app PRIVATE fxlens::fxlens)`,
  });
  const prefix = join(folder, 'prefix');
  output(folder, 'cmake', '--install', join(root, 'build/native'), '--prefix', prefix);
  output(folder, 'cmake', '-B', 'build', `-DCMAKE_PREFIX_PATH=${prefix}`);
  output(folder, 'cmake', '--build', 'build');
  const info = JSON.parse(output(folder, 'sh', '-c', 'build/app < "$0"', example));
  assert.equal(info.graphs[0].operators['torch.ops.aten.linear.default'], 17);
});
