cmake_minimum_required(VERSION 3.21)
project(Paritas VERSION 0.1.0 LANGUAGES C)

option(PARITAS_TESTS "Build the tests" OFF)
option(PARITAS_PYTHON_PACKAGE "Build the Python package; needs cffi" OFF)
option(PARITAS_INSTALL "Add install rules" ${PROJECT_IS_TOP_LEVEL})
option(PARITAS_WERROR "Treat compiler warnings as errors" OFF)
set(PARITAS_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_C_FLAGS_RELEASE "-O2")

add_compile_definitions(_GNU_SOURCE CL_TARGET_OPENCL_VERSION=120)
add_compile_options(-Wall -Wextra -Wshadow -Wstrict-prototypes -ffp-contract=off
                    $<$<BOOL:${PARITAS_WERROR}>:-Werror>)
if(PARITAS_SANITIZE)
  add_compile_options(-g1 -O1 -fsanitize=${PARITAS_SANITIZE} -fno-sanitize-recover=all)
  add_link_options(-fsanitize=${PARITAS_SANITIZE})
endif()

include(cmake/Embed.cmake)
include(cmake/Headers.cmake)
find_package(Threads REQUIRED)

# What the library links against; the folders below add to it.
add_library(paritas_dependencies INTERFACE)
target_link_libraries(paritas_dependencies INTERFACE Threads::Threads m ${CMAKE_DL_LIBS})

add_library(paritas_objects OBJECT)
target_include_directories(paritas_objects PRIVATE include src)
target_compile_definitions(paritas_objects PRIVATE PARITAS_VERSION="${PROJECT_VERSION}")
target_link_libraries(paritas_objects PRIVATE paritas_dependencies)

# Adds the C files of the calling folder to the library.
function(paritas_add_folder)
  file(GLOB sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/*.c)
  target_sources(paritas_objects PRIVATE ${sources})
endfunction()

file(GLOB_RECURSE folders CONFIGURE_DEPENDS src/*/sources.cmake)
foreach(folder IN LISTS folders)
  include(${folder})
endforeach()

add_library(paritas SHARED $<TARGET_OBJECTS:paritas_objects>)
add_library(paritas_static STATIC $<TARGET_OBJECTS:paritas_objects>)
set_target_properties(paritas PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0)
set_target_properties(paritas_static PROPERTIES OUTPUT_NAME paritas)
foreach(library paritas paritas_static)
  target_include_directories(${library} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
  target_link_libraries(${library} PRIVATE paritas_dependencies)
  add_library(Paritas::${library} ALIAS ${library})
endforeach()

add_subdirectory(cli)
add_subdirectory(plugins/oai)

if(PARITAS_PYTHON_PACKAGE OR SKBUILD)
  add_subdirectory(python)
endif()
if(PARITAS_INSTALL AND NOT SKBUILD)
  include(cmake/Install.cmake)
endif()

if(PARITAS_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(bench)
endif()
