find_library(CMOCKA_LIBRARY cmocka REQUIRED)
include(${PROJECT_SOURCE_DIR}/cmake/Fuzz.cmake)

# Code that several tests share.
file(GLOB support_sources CONFIGURE_DEPENDS support/*.c)
add_library(test_support STATIC ${support_sources})
target_include_directories(test_support PUBLIC . ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(test_support PUBLIC paritas_static ${CMOCKA_LIBRARY})

# Each FOLDER/test_NAME.c is one cmocka program, named FOLDER_NAME.
file(GLOB test_sources CONFIGURE_DEPENDS */test_*.c)
foreach(source IN LISTS test_sources)
  string(REGEX REPLACE ".*/([^/]+)/test_(.+)\\.c" "\\1_\\2" name ${source})
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE test_support)
  add_test(NAME ${name} COMMAND ${name} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
endforeach()

# A folder registers any other kind of test in its tests.cmake.
file(GLOB registrations CONFIGURE_DEPENDS */tests.cmake)
foreach(registration IN LISTS registrations)
  include(${registration})
endforeach()
