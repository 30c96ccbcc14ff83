# An installation keeps the build folder's bin/ and lib/ together under lib/sealevel, where they find each other, and
# links to them from the usual places. No file holds an absolute path, so the whole can be moved.
set(home lib/sealevel)

set(described ${CMAKE_CURRENT_BINARY_DIR}/share)
add_custom_command(OUTPUT ${described}/man/man1/sealevel.1 VERBATIM
                   COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/describe.py $<TARGET_FILE:sl_cli>
                           ${PROJECT_SOURCE_DIR}/docs/settings.md ${described}
                   DEPENDS describe.py sl_cli ${PROJECT_SOURCE_DIR}/docs/settings.md)

# All that is installed, and none of the tests.
add_custom_target(product ALL DEPENDS ${described}/man/man1/sealevel.1)
add_dependencies(product sealevel sl_cli)

foreach(link "bin/sealevel;../${home}/bin/sealevel" "lib/libsealevel.so;sealevel/lib/libsealevel.so")
  list(POP_FRONT link name)
  cmake_path(GET name PARENT_PATH folder)
  file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/${folder})
  file(CREATE_LINK ${link} ${CMAKE_CURRENT_BINARY_DIR}/${name} SYMBOLIC)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${name} DESTINATION ${folder})
endforeach()

install(TARGETS sealevel sealevel-compiler sl_compiler_process DESTINATION ${home}/lib)
install(TARGETS sl_cli example-matmul DESTINATION ${home}/bin)
install(DIRECTORY ${PROJECT_BINARY_DIR}/examples DESTINATION ${home}
        FILES_MATCHING PATTERN *.spv PATTERN CMakeFiles EXCLUDE)
install(DIRECTORY ${SL_BUNDLED_LOADER_DIR} DESTINATION ${home}/lib OPTIONAL)
install(DIRECTORY ../include DESTINATION .)
install(DIRECTORY ${described}/ DESTINATION share)

set(doc share/doc/sealevel)
install(FILES ../README.md ../CHANGELOG.md ../LICENSE DESTINATION ${doc})
install(DIRECTORY ../docs ../examples DESTINATION ${doc} PATTERN CMakeLists.txt EXCLUDE PATTERN __pycache__ EXCLUDE)
install(FILES ../bench/README.md DESTINATION ${doc}/bench) # The manual links to it.
# The terms of what comes along: LLVM and Jansson, which are linked in, and the Level Zero loader.
foreach(package llvm-22-dev libjansson-dev libze1)
  file(REAL_PATH /usr/share/doc/${package}/copyright terms)
  install(FILES ${terms} DESTINATION ${doc} RENAME copyright.${package} OPTIONAL)
endforeach()
