# The package appears in the build folder as python/paritas, and in a wheel as paritas.
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)

file(GLOB headers CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/include/paritas/*.h)
add_custom_command(
  OUTPUT module.c
  COMMAND Python::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/generate_module.py
          ${PROJECT_SOURCE_DIR}/include module.c
  DEPENDS generate_module.py ${headers}
  VERBATIM)
Python_add_library(paritas_python MODULE module.c)
set_target_properties(paritas_python PROPERTIES OUTPUT_NAME _c SUFFIX .abi3.so
                                                LIBRARY_OUTPUT_DIRECTORY paritas)
target_compile_options(paritas_python PRIVATE -w -O1 -U_GNU_SOURCE)
target_link_libraries(paritas_python PRIVATE paritas_static)
target_link_options(paritas_python PRIVATE LINKER:--exclude-libs,ALL)

if(NOT SKBUILD)
  file(GLOB modules CONFIGURE_DEPENDS paritas/*.py)
  file(COPY paritas/py.typed DESTINATION paritas)
  foreach(module IN LISTS modules)
    cmake_path(GET module FILENAME name)
    file(CREATE_LINK ${module} ${CMAKE_CURRENT_BINARY_DIR}/paritas/${name} SYMBOLIC)
  endforeach()
  return()
endif()

install(TARGETS paritas_python DESTINATION paritas)
install(TARGETS paritas_cli DESTINATION ${SKBUILD_SCRIPTS_DIR})
# With Jansson inside, the command needs no Python launcher to find a bundled library.
find_library(JANSSON_ARCHIVE libjansson.a)
if(JANSSON_ARCHIVE)
  target_link_options(paritas_cli PRIVATE LINKER:--as-needed
                      LINKER:--whole-archive,${JANSSON_ARCHIVE},--no-whole-archive)
endif()
foreach(package libjansson-dev libxxhash-dev librandom123-dev)
  install(FILES /usr/share/doc/${package}/copyright RENAME ${package}
          DESTINATION ${SKBUILD_METADATA_DIR}/licenses OPTIONAL)
endforeach()
