# Provides Paritas::paritas (shared) and Paritas::paritas_static.
include(CMakeFindDependencyMacro)
find_dependency(Threads)
include(${CMAKE_CURRENT_LIST_DIR}/ParitasTargets.cmake)
