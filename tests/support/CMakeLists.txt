# Test programs use a current loader from inside the build tree, with the C++ library that it was built for.
set(loader_folder ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/loader)
foreach(library libze_loader.so.1 libstdc++.so.6 libgcc_s.so.1)
  configure_file(${SL_DEPS}/loader/lib/${library} ${loader_folder}/${library} COPYONLY)
endforeach()

add_library(sl_test_producer STATIC producer.c)
target_include_directories(sl_test_producer PUBLIC ..)

add_library(sl_test_support STATIC harness.c)
target_link_libraries(sl_test_support PUBLIC sl_test_producer ${loader_folder}/libze_loader.so.1 cmocka m)
