# Each example is a project that a user can copy out, so what only Pinwheel's own build wants of it is here.
foreach(example echo http kv)
    add_subdirectory(${example})
    pinwheel_ship_program(pinwheel-${example})
endforeach()
pinwheel_compile_strictly(pinwheel_kv)
pinwheel_precompile_standard_headers(pinwheel_kv)
