# How every target of the project is compiled.

# Users get these too: a frame larger than a stack's guard must still touch it, and a sanitizer must see all code.
set(PINWHEEL_PUBLIC_FLAGS -fstack-clash-protection)
set(PINWHEEL_SANITIZER_FLAGS "")
string(TOLOWER "${PINWHEEL_SANITIZE}" sanitizer)
if(sanitizer STREQUAL "address")
    # The vptr check opens a pipe to probe memory, so it reports sound objects at the descriptor limit.
    set(PINWHEEL_SANITIZER_FLAGS
        -fsanitize=address,undefined -fno-sanitize=vptr -fno-sanitize-recover=undefined -fno-omit-frame-pointer)
elseif(sanitizer STREQUAL "thread")
    set(PINWHEEL_SANITIZER_FLAGS -fsanitize=thread)
elseif(sanitizer)
    message(FATAL_ERROR "PINWHEEL_SANITIZE is '${PINWHEEL_SANITIZE}'; it must be address, thread or empty")
endif()

function(pinwheel_compile_strictly target)
    set_target_properties(${target} PROPERTIES CXX_EXTENSIONS OFF CXX_SCAN_FOR_MODULES OFF)
    target_compile_options(${target} PRIVATE
        -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-missing-field-initializers
        $<$<CXX_COMPILER_ID:GNU>:-Wno-tsan> # it does not model fences; ours order wake-ups, never data
        $<$<AND:$<CXX_COMPILER_ID:GNU>,$<VERSION_LESS:$<CXX_COMPILER_VERSION>,13>>:-Wno-restrict> # misfires in std::string
        $<$<AND:$<CXX_COMPILER_ID:Clang>,$<VERSION_GREATER_EQUAL:$<CXX_COMPILER_VERSION>,19>>:-Wno-c2y-extensions> # __COUNTER__
        $<$<BOOL:${PINWHEEL_WERROR}>:-Werror>)
endfunction()

# Most of the time for a single source goes into these headers, which nearly every source reads. A unity build reads them
# once a unit. Without unity, this has them read once a target, with any further headers that are given.
function(pinwheel_precompile_headers target)
    if(NOT CMAKE_UNITY_BUILD)
        target_precompile_headers(${target} PRIVATE
            <algorithm> <atomic> <chrono> <condition_variable> <expected> <functional> <memory> <memory_resource>
            <mutex> <optional> <span> <string> <system_error> <vector> ${ARGN})
    endif()
endfunction()

# Makes pinwheel::<component>, a library of the package, from the given sources.
function(pinwheel_add_library component)
    set(target pinwheel_${component})
    add_library(${target} ${ARGN})
    add_library(pinwheel::${component} ALIAS ${target})
    set_target_properties(${target} PROPERTIES
        EXPORT_NAME ${component} POSITION_INDEPENDENT_CODE ON INSTALL_RPATH $ORIGIN
        VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
    target_include_directories(${target} PUBLIC
        $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
    target_include_directories(${target} PRIVATE src)
    target_compile_options(${target} PRIVATE -fno-semantic-interposition)
    target_link_libraries(${target} PRIVATE fmt::fmt)
    pinwheel_compile_strictly(${target})
    pinwheel_precompile_headers(${target} <fmt/format.h>)
    if(NOT component STREQUAL "core")
        pinwheel_precompile_headers(${target} <pinwheel/core/detail/host.hpp>)
    endif()
    set_property(GLOBAL APPEND PROPERTY PINWHEEL_COMPONENTS ${component})
    if(PINWHEEL_INSTALL)
        install(TARGETS ${target} EXPORT pinwheel)
    endif()
endfunction()

# Makes pinwheel::<layer> from the sources and headers of the current directory, but for the sources given as EXCEPT.
# The layer's simulated platform is left to pinwheel::sim.
function(pinwheel_add_layer layer)
    cmake_parse_arguments(PARSE_ARGV 1 given "" "" EXCEPT)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.cpp)
    file(GLOB_RECURSE simulated CONFIGURE_DEPENDS src/platform/sim/*.cpp)
    list(REMOVE_ITEM sources ${given_EXCEPT} ${simulated})
    set_property(GLOBAL APPEND PROPERTY PINWHEEL_SIMULATED_SOURCES ${simulated})
    pinwheel_add_library(${layer} ${sources})
    # GCC stops inlining once a large unit has grown by 40%, even a counter's increment in the switch, or
    # `string_view::copy`, which costs a request a sixth more.
    target_compile_options(pinwheel_${layer} PRIVATE $<$<CXX_COMPILER_ID:GNU>:--param=inline-unit-growth=200>)
    if(PINWHEEL_INSTALL)
        install(DIRECTORY include/ TYPE INCLUDE)
    endif()
endfunction()

# Makes an executable one of the project's programs: compiled strictly, and installed so that it finds the libraries.
function(pinwheel_ship_program name)
    file(RELATIVE_PATH to_libraries ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
    set_target_properties(${name} PROPERTIES INSTALL_RPATH $ORIGIN/${to_libraries})
    pinwheel_compile_strictly(${name})
    if(PINWHEEL_INSTALL)
        install(TARGETS ${name})
    endif()
endfunction()
