# cJSON and zlib, compiled from source into the object library fxlens_libraries.
# FETCHCONTENT_SOURCE_DIR_CJSON and FETCHCONTENT_SOURCE_DIR_ZLIB name sources that are already here.
include(FetchContent)
# A SOURCE_SUBDIR that does not exist keeps their own build files out.
FetchContent_Declare(cjson GIT_REPOSITORY https://github.com/DaveGamble/cJSON GIT_TAG v1.7.19
                     GIT_SHALLOW ON SOURCE_SUBDIR none)
FetchContent_Declare(zlib GIT_REPOSITORY https://github.com/madler/zlib GIT_TAG v1.3.2
                     GIT_SHALLOW ON SOURCE_SUBDIR none)
FetchContent_MakeAvailable(cjson zlib)

set(zlib_sources adler32.c crc32.c deflate.c inffast.c inflate.c inftrees.c trees.c zutil.c)
list(TRANSFORM zlib_sources PREPEND ${zlib_SOURCE_DIR}/)
add_library(fxlens_libraries OBJECT ${cjson_SOURCE_DIR}/cJSON.c ${zlib_sources})
target_include_directories(fxlens_libraries SYSTEM PUBLIC ${cjson_SOURCE_DIR} ${zlib_SOURCE_DIR})
target_compile_options(fxlens_libraries PRIVATE -w)
# Debian's zlib defines its functions in the old style, which C23 has removed.
set_target_properties(fxlens_libraries PROPERTIES C_STANDARD 17)

# The core keeps numbers exact, gives cJSON its memory and spares it three calls for each value.
set_property(SOURCE ${cjson_SOURCE_DIR}/cJSON.c PROPERTY COMPILE_DEFINITIONS
             strtod=fxl_json_strtod malloc=fxl_json_malloc free=fxl_json_free strncmp=fxl_json_strncmp)

if(EMSCRIPTEN)
  # zlib takes wasm32 for a 32-bit machine, though it has 64-bit words. Its CRC tables do not compress,
  # so they are computed on first use and not downloaded.
  target_compile_definitions(fxlens_libraries PRIVATE Z_TESTW=8 DYNAMIC_CRC_TABLE)
endif()
