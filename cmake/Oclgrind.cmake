include_guard(GLOBAL)

# paritas_test_on_oclgrind(NAME COMMAND...) runs a test on a small simulated device with race
# detection. Oclgrind reports what it finds but does not change the exit status.
find_library(OCLGRIND_ICD oclgrind-rt-icd PATH_SUFFIXES oclgrind)
function(paritas_test_on_oclgrind name)
  if(NOT OCLGRIND_ICD)
    message(STATUS "Oclgrind is not installed: no test ${name}")
    return()
  endif()
  add_test(NAME ${name} COMMAND ${ARGN} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set(environment OCL_ICD_VENDORS=${OCLGRIND_ICD} OCLGRIND_DATA_RACES=1
                  OCLGRIND_LOCAL_MEM_SIZE=32768 OCLGRIND_MAX_WGSIZE=256)
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${environment}"
                       FAIL_REGULAR_EXPRESSION "Kernel: |OCLGRIND FATAL")
endfunction()
