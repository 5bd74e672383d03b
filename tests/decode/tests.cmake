include(${PROJECT_SOURCE_DIR}/cmake/Oclgrind.cmake)
paritas_test_on_oclgrind(decode_opencl_oclgrind decode_opencl small)
