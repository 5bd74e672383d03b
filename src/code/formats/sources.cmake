paritas_add_folder()

# libzip, matio and zlib are opened on first use, in the version whose headers are compiled in.
foreach(library zip matio z)
  find_library(${library}_LIBRARY ${library} REQUIRED)
  file(REAL_PATH ${${library}_LIBRARY} path)
  string(REGEX MATCH "lib${library}\\.so\\.[0-9]+" soname ${path})
  string(TOUPPER ${library} name)
  target_compile_definitions(paritas_objects PRIVATE PT_${name}_SONAME="${soname}")
endforeach()
