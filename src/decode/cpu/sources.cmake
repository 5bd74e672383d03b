paritas_add_folder()

# Each file of template/ is compiled as it is for plain C, and once more for each instruction set.
set(isa_flags_avx2 -mavx2 -mf16c)
set(isa_flags_avx512 -mavx512bw -mavx512dq -mavx512vl -mavx512vbmi -mgfni)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  set(isas avx2 avx512)
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64|arm64")
  set(isas neon)
endif()
if(PARITAS_SANITIZE)
  set(kernel_flags -DQUICK_BUILD)
else()
  set(kernel_flags -ftree-vectorize)
endif()

foreach(arithmetic int8 float32 float64)
  set(template ${CMAKE_CURRENT_LIST_DIR}/template/${arithmetic}.c)
  target_sources(paritas_objects PRIVATE ${template})
  set_source_files_properties(${template} PROPERTIES COMPILE_OPTIONS "${kernel_flags}")
  foreach(isa IN LISTS isas)
    set(instance ${CMAKE_CURRENT_BINARY_DIR}/kernels/${arithmetic}_${isa}.c)
    file(CONFIGURE OUTPUT ${instance} CONTENT
         "#define VECTOR_HEADER \"decode/cpu/vector/${isa}.h\"\n#include \"decode/cpu/template/${arithmetic}.c\"\n")
    target_sources(paritas_objects PRIVATE ${instance})
    set_source_files_properties(${instance} PROPERTIES
                                COMPILE_OPTIONS "${kernel_flags};${isa_flags_${isa}}")
  endforeach()
endforeach()
