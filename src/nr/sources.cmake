paritas_add_folder()
paritas_embed(pt_nr_slot_source device_job.h kernels/slot.cl)

# These loops are written for the compiler to vectorise.
set_source_files_properties(${CMAKE_CURRENT_LIST_DIR}/recover.c ${CMAKE_CURRENT_LIST_DIR}/steps.c
                            PROPERTIES COMPILE_OPTIONS "-O3;-fno-trapping-math")
