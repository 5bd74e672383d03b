set_tests_properties(sim_counting PROPERTIES ENVIRONMENT POCL_WORK_GROUP_SPECIALIZATION=0)

include(${PROJECT_SOURCE_DIR}/cmake/Oclgrind.cmake)
if(OCLGRIND_ICD AND DEFINED ENV{PARITAS_LONG_TESTS})
  paritas_test_on_oclgrind(sim_counting_oclgrind sim_counting "a_short*")
  # Oclgrind cannot run the hints that inlining leaves behind.
  set_property(TEST sim_counting_oclgrind APPEND PROPERTY ENVIRONMENT
               "OCLGRIND_BUILD_OPTIONS=-cl-opt-disable -Dalways_inline=noinline")
endif()

include(${PROJECT_SOURCE_DIR}/cmake/Fuzz.cmake)
set(parsers constellation.c curve.c curve_csv.c curve_json.c text.c)
list(TRANSFORM parsers PREPEND ${PROJECT_SOURCE_DIR}/src/sim/)
paritas_fuzz(sim_tables ${CMAKE_CURRENT_LIST_DIR}/samples ${CMAKE_CURRENT_LIST_DIR}/fuzz_tables.c
             ${parsers})
