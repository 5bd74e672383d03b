paritas_add_folder()

find_path(RANDOM123_INCLUDE_DIR Random123/philox.h REQUIRED)
target_include_directories(paritas_dependencies SYSTEM INTERFACE ${RANDOM123_INCLUDE_DIR})

# These loops are written for the compiler to vectorise.
set(vectorised channel.c philox.c quantize.c transmit.c)
list(TRANSFORM vectorised PREPEND ${CMAKE_CURRENT_LIST_DIR}/)
set_source_files_properties(${vectorised} PROPERTIES COMPILE_OPTIONS
                            "-O3;-fno-math-errno;-fno-trapping-math")
