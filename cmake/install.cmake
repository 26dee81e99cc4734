# The static library for C users: find_package(fxlens), then link fxlens::fxlens.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(objects $<TARGET_OBJECTS:fxlens_core> $<TARGET_OBJECTS:fxlens_libraries>)
if(CMAKE_EXECUTABLE_FORMAT STREQUAL ELF)
  # One object in which cJSON and zlib are private, so that a program can link its own copies of them.
  add_custom_command(OUTPUT fxlens.o
    COMMAND ${CMAKE_LINKER} -r -o fxlens.o ${objects}
    COMMAND ${CMAKE_OBJCOPY} --wildcard --keep-global-symbol=fxl_* fxlens.o
    DEPENDS fxlens_core fxlens_libraries ${objects}
    COMMAND_EXPAND_LISTS VERBATIM)
  set(objects ${PROJECT_BINARY_DIR}/fxlens.o)
endif()

add_library(fxlens STATIC ${objects})
add_library(fxlens::fxlens ALIAS fxlens)
set_target_properties(fxlens PROPERTIES LINKER_LANGUAGE C)
target_include_directories(fxlens INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_link_libraries(fxlens INTERFACE m)

set(config_folder ${CMAKE_INSTALL_LIBDIR}/cmake/fxlens)
install(TARGETS fxlens EXPORT fxlens INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(FILES include/fxlens.h TYPE INCLUDE)
install(FILES LICENSE THIRD-PARTY-NOTICES.md TYPE DOC)
install(EXPORT fxlens NAMESPACE fxlens:: FILE fxlensConfig.cmake DESTINATION ${config_folder})
write_basic_package_version_file(fxlensConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/fxlensConfigVersion.cmake DESTINATION ${config_folder})
