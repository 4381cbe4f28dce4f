find_package(CLI11 2 REQUIRED)

# What the example servers and the pinwheel program share.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS ../src/program/*.cpp)
add_library(pinwheel_program STATIC ${sources})
target_include_directories(pinwheel_program PUBLIC .)
target_compile_definitions(pinwheel_program PRIVATE PINWHEEL_VERSION="${PROJECT_VERSION}")
target_link_libraries(pinwheel_program PUBLIC pinwheel::net fmt::fmt PRIVATE CLI11::CLI11)
pinwheel_compile_strictly(pinwheel_program)
set_source_files_properties(../src/program/platform/linux/command_line.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON) # CLI11 is large

pinwheel_add_program(pinwheel-echo echo/main.cpp)
pinwheel_add_program(pinwheel-http http/main.cpp)

# All of pinwheel-kv but its main, so that tests can link it.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS kv/*.cpp)
list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
add_library(pinwheel_kv STATIC ${sources})
set_target_properties(pinwheel_kv PROPERTIES UNITY_BUILD_BATCH_SIZE 0) # one unit, so that a command's path is inlined
target_include_directories(pinwheel_kv PUBLIC .)
target_link_libraries(pinwheel_kv PUBLIC pinwheel::net PRIVATE fmt::fmt)
pinwheel_compile_strictly(pinwheel_kv)

pinwheel_add_program(pinwheel-kv kv/main.cpp)
target_link_libraries(pinwheel-kv PRIVATE pinwheel_kv)
