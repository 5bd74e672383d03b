if(PARITAS_PYTHON_PACKAGE)
  add_test(NAME python COMMAND ${Python_EXECUTABLE} -m pytest -q -rs -p no:cacheprovider
                               ${CMAKE_CURRENT_LIST_DIR})
  set_tests_properties(python PROPERTIES ENVIRONMENT
    "PYTHONPATH=${PROJECT_BINARY_DIR}/python;PARITAS_PROGRAM=$<TARGET_FILE:paritas_cli>")
endif()
