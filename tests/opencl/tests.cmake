include(${PROJECT_SOURCE_DIR}/cmake/Oclgrind.cmake)
paritas_test_on_oclgrind(opencl_runtime_oclgrind opencl_runtime)

# The same test beside a driver that fails, and an entry for one that is not there.
add_library(broken_driver MODULE ${CMAKE_CURRENT_LIST_DIR}/broken_driver.c)
set(vendors ${CMAKE_CURRENT_BINARY_DIR}/broken_vendors)
file(GLOB installed /etc/OpenCL/vendors/*.icd)
file(COPY ${installed} DESTINATION ${vendors})
file(WRITE ${vendors}/absent.icd "libabsent.so\n")
file(GENERATE OUTPUT ${vendors}/broken.icd CONTENT "$<TARGET_FILE:broken_driver>\n")
add_test(NAME opencl_runtime_beside_broken_drivers COMMAND opencl_runtime)
set_tests_properties(opencl_runtime_beside_broken_drivers PROPERTIES
                     ENVIRONMENT "OCL_ICD_VENDORS=${vendors};PARITAS_TEST_BROKEN_DRIVER=1")
