# The C examples. `make test-install` runs test_install.py, which takes minutes.
add_subdirectory(${PROJECT_SOURCE_DIR}/examples examples)
foreach(example decode_batch harq_slot own_context)
  add_test(NAME example_${example} COMMAND ${example})
endforeach()
