target_link_options(nr_shapes PRIVATE
                    LINKER:--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=aligned_alloc)

include(${PROJECT_SOURCE_DIR}/cmake/Oclgrind.cmake)
paritas_test_on_oclgrind(nr_oclgrind nr_shapes oclgrind)
