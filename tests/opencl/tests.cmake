include(${PROJECT_SOURCE_DIR}/cmake/Oclgrind.cmake)
paritas_test_on_oclgrind(opencl_runtime_oclgrind opencl_runtime)
