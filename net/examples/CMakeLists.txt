# Each example is a project that a user can copy out, so what only Pinwheel's own build wants of it is here.
foreach(example echo http kv proxy)
    add_subdirectory(${example})
    pinwheel_ship_program(pinwheel-${example})
endforeach()
foreach(library pinwheel_kv pinwheel_proxy)
    pinwheel_compile_strictly(${library})
    pinwheel_precompile_headers(${library} <pinwheel/core.hpp>)
endforeach()
