add_subdirectory(cl)
add_subdirectory(ze)

# Loaders close their drivers while clients still hold objects and workers still run, so the library is never unmapped.
add_library(sealevel SHARED)
target_link_libraries(sealevel PRIVATE sl_cl sl_ze)
# An ICD loader exports names that the driver exports too, so the driver binds to its own.
target_link_options(sealevel PRIVATE -Wl,--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map -Wl,-z,nodelete
                    -Wl,-Bsymbolic -Wl,-z,pack-relative-relocs)
add_dependencies(sealevel sealevel-compiler)
