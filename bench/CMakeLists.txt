# Each NAME.c here is one program, bench_NAME, on the public API.
file(GLOB sources CONFIGURE_DEPENDS *.c)
foreach(source IN LISTS sources)
  get_filename_component(name ${source} NAME_WE)
  add_executable(bench_${name} ${source})
  target_link_libraries(bench_${name} PRIVATE paritas_static m)
  target_include_directories(bench_${name} PRIVATE ${PROJECT_SOURCE_DIR}/src)
endforeach()
