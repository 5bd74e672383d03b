# Builds by itself against an installed Paritas: cmake -S examples -B build-examples
cmake_minimum_required(VERSION 3.21)
project(ParitasExamples C)

if(NOT TARGET Paritas::paritas)
  find_package(Paritas 0.1 REQUIRED)
endif()
find_package(OpenCL REQUIRED)

foreach(example decode_batch harq_slot own_context)
  add_executable(${example} ${example}.c)
  target_link_libraries(${example} PRIVATE Paritas::paritas)
endforeach()
target_link_libraries(own_context PRIVATE OpenCL::OpenCL)
target_compile_definitions(own_context PRIVATE CL_TARGET_OPENCL_VERSION=120)
