# One self-contained library for each layout of OpenAirInterface's structs. The host loads
# libraries globally, so nothing but its ABI may be exported.
foreach(year 2024 2025)
  file(GLOB layout_sources CONFIGURE_DEPENDS *_${year}.c)
  add_library(ldpc_paritas_${year} MODULE host.c segment.c ${layout_sources})
  target_compile_options(ldpc_paritas_${year} PRIVATE -O3)
  target_link_libraries(ldpc_paritas_${year} PRIVATE paritas_static)
  target_link_options(ldpc_paritas_${year} PRIVATE LINKER:--exclude-libs,ALL LINKER:-Bsymbolic)
  set_target_properties(ldpc_paritas_${year} PROPERTIES LIBRARY_OUTPUT_DIRECTORY
                                                        ${PROJECT_BINARY_DIR})
endforeach()
