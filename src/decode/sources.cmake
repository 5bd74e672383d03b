paritas_add_folder()

find_library(JANSSON_LIBRARY jansson REQUIRED)
target_link_libraries(paritas_dependencies INTERFACE ${JANSSON_LIBRARY})
