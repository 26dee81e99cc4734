cmake_minimum_required(VERSION 4.4)
file(READ package.json package)
string(JSON version GET "${package}" version)
project(fxlens VERSION ${version} LANGUAGES C)
set(oldest_GNU 16)
set(oldest_Clang 21)
if(CMAKE_C_COMPILER_VERSION VERSION_LESS "${oldest_${CMAKE_C_COMPILER_ID}}")
  message(FATAL_ERROR "fxlens needs GCC ${oldest_GNU} or Clang ${oldest_Clang}, not ${CMAKE_C_COMPILER_VERSION}.")
endif()

option(FXLENS_WERROR "Treat warnings as errors" OFF)
option(FXLENS_READ_ONLY "Leave out what an embedded viewer does not need" OFF)
option(FXLENS_TESTS "Build the programs in tests/native" OFF)
set(FXLENS_CLANG "" CACHE FILEPATH "Emscripten's own clang, for a quicker build with LTO")

set(CMAKE_C_STANDARD 23)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_C_FLAGS_RELEASE "-O3 -DNDEBUG")
set(CMAKE_C_FLAGS_MINSIZEREL "-Oz -DNDEBUG")
set(CMAKE_C_FLAGS_RELWITHDEBINFO "-O2 -g")
set(CMAKE_C_FLAGS_QUICK "-O1")
set(CMAKE_C_FLAGS_SANITIZE
    "-O1 -g -fno-omit-frame-pointer -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all")
set(CMAKE_C_FLAGS_COVERAGE "-O1")
set(CMAKE_C_FLAGS_FUZZ "${CMAKE_C_FLAGS_SANITIZE} -fsanitize=fuzzer-no-link")

# Without contraction, native and WASM builds round alike and write the same bytes.
add_compile_options(-ffp-contract=off)
if(EMSCRIPTEN)
  add_compile_options(-msimd128 -mbulk-memory -mnontrapping-fptoint $<$<CONFIG:Release,MinSizeRel>:-flto>)
  if(FXLENS_CLANG)
    # Starting emcc takes as long as compiling a file, so its clang is run directly, with its flags.
    execute_process(COMMAND ${CMAKE_C_COMPILER} -flto --cflags OUTPUT_VARIABLE emcc_flags
                    OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
    string(REPLACE "<CMAKE_C_COMPILER>" "\"${FXLENS_CLANG}\" ${emcc_flags}" CMAKE_C_COMPILE_OBJECT "${CMAKE_C_COMPILE_OBJECT}")
  endif()
else()
  set(CMAKE_POSITION_INDEPENDENT_CODE ON)
endif()

include(cmake/libraries.cmake)

add_library(fxlens_settings INTERFACE)
target_include_directories(fxlens_settings INTERFACE include src)
target_compile_definitions(fxlens_settings INTERFACE FXL_PACKAGE_VERSION="${PROJECT_VERSION}"
                           $<$<BOOL:${FXLENS_READ_ONLY}>:FXL_READ_ONLY>)
target_compile_options(fxlens_settings INTERFACE -Wall -Wextra -Wshadow -Wvla -Wpedantic
                       -Wno-missing-field-initializers -Wno-overlength-strings $<$<BOOL:${FXLENS_WERROR}>:-Werror>)

file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS src/*.c)
file(GLOB test_sources CONFIGURE_DEPENDS tests/native/*.c)
if(FXLENS_READ_ONLY AND EMSCRIPTEN)
  # The linker would drop these anyway.
  list(FILTER core_sources EXCLUDE REGEX "/src/(write|read/pickle|read/text)/")
endif()
add_library(fxlens_core OBJECT ${core_sources})
target_link_libraries(fxlens_core PUBLIC fxlens_settings fxlens_libraries)

if(EMSCRIPTEN)
  add_executable(fxlens_wasm wasm/bridge.c wasm/compare.c)
  target_link_libraries(fxlens_wasm PRIVATE fxlens_core fxlens_libraries)
  set_target_properties(fxlens_wasm PROPERTIES OUTPUT_NAME fxlens SUFFIX .wasm)
  # No JavaScript glue: wasm/ instantiates the module and supplies its imports.
  target_link_options(fxlens_wasm PRIVATE
    --no-entry -sSTANDALONE_WASM -sFILESYSTEM=0 -sAUTO_NATIVE_LIBRARIES=0 -sSUPPORT_LONGJMP=0 -sWASM_BIGINT
    -sALLOW_MEMORY_GROWTH -sINITIAL_HEAP=1MB -sMAXIMUM_MEMORY=4GB -sSTACK_SIZE=1MB -Wl,--stack-first
    -msimd128 -mbulk-memory $<IF:$<CONFIG:Release,MinSizeRel>,-flto,--profiling-funcs>
    $<$<CONFIG:MinSizeRel>:-sMALLOC=emmalloc>)
  if(CMAKE_BUILD_TYPE STREQUAL Coverage)
    # tests/coverage/record.cjs supplies the runtime.
    target_compile_options(fxlens_core PRIVATE --coverage)
    target_link_options(fxlens_wasm PRIVATE -sERROR_ON_UNDEFINED_SYMBOLS=0 -Wl,--export-table)
  endif()
  return()
endif()

include(cmake/install.cmake)

if(FXLENS_TESTS)
  foreach(source ${test_sources})
    get_filename_component(name ${source} NAME_WE)
    add_executable(${name} ${source})
    target_link_libraries(${name} PRIVATE fxlens_core fxlens_libraries m)
  endforeach()
  target_link_options(damage PRIVATE LINKER:--wrap=malloc,--wrap=calloc,--wrap=realloc)
endif()

if(CMAKE_BUILD_TYPE STREQUAL Fuzz)
  add_executable(fuzz tests/fuzz/fuzz.c)
  target_link_libraries(fuzz PRIVATE fxlens_core fxlens_libraries m)
  target_link_options(fuzz PRIVATE -fsanitize=fuzzer)
endif()
