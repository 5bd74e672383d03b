target_link_options(nr_shapes PRIVATE
                    LINKER:--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=aligned_alloc)

include(${PROJECT_SOURCE_DIR}/cmake/Oclgrind.cmake)
paritas_test_on_oclgrind(nr_oclgrind nr_shapes oclgrind)
# With room for the descriptor and the messages in local memory.
paritas_test_on_oclgrind(nr_oclgrind_roomy nr_shapes oclgrind)
if(TEST nr_oclgrind_roomy)
  set_property(TEST nr_oclgrind_roomy APPEND PROPERTY ENVIRONMENT
               OCLGRIND_LOCAL_MEM_SIZE=65536 OCLGRIND_MAX_WGSIZE=384)
endif()
