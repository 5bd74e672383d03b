include(${PROJECT_SOURCE_DIR}/cmake/Oclgrind.cmake)
paritas_test_on_oclgrind(ib_lookup_oclgrind ib_decoders 4 2)
