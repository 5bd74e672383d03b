add_executable(cpu_against_reference cpu/against_reference.c)
target_link_libraries(cpu_against_reference PRIVATE test_support)
add_test(NAME cpu_against_reference COMMAND cpu_against_reference)

# The same program for 64-bit Arm, under emulation.
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64 AND NOT PARITAS_SANITIZE)
  add_test(NAME cpu_neon COMMAND sh tests/cpu/neon.sh ${CMAKE_CURRENT_BINARY_DIR}/neon
           WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(cpu_neon PROPERTIES SKIP_RETURN_CODE 77)
endif()
