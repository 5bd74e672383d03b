include(${PROJECT_SOURCE_DIR}/cmake/Oclgrind.cmake)
foreach(operation reduce convolve poisson)
  paritas_test_on_oclgrind(compute_${operation}_oclgrind compute_${operation})
endforeach()
