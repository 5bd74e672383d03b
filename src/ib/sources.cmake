paritas_add_folder()
# The convolutions of density evolution are worth vectorising.
set_source_files_properties(${CMAKE_CURRENT_LIST_DIR}/evolve_rcq.c
                            PROPERTIES COMPILE_OPTIONS -ftree-vectorize)
