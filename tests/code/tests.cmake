file(GLOB readers ${PROJECT_SOURCE_DIR}/src/code/formats/*.c)
list(FILTER readers EXCLUDE REGEX "/(mat|write)\\.c$")
foreach(name matrix npz)
  paritas_fuzz(${name} ${CMAKE_CURRENT_LIST_DIR}/corpus/${name}
               ${CMAKE_CURRENT_LIST_DIR}/fuzz_${name}.c ${readers})
  if(TARGET fuzz_${name})
    target_compile_definitions(fuzz_${name} PRIVATE
                               $<TARGET_PROPERTY:paritas_objects,COMPILE_DEFINITIONS>)
    target_link_libraries(fuzz_${name} PRIVATE ${zip_LIBRARY})
  endif()
endforeach()
