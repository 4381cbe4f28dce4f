# What both Pinwheel's build and its installed package require. A function that takes `problem` sets that variable to
# a message for the user if its requirement is not met, and otherwise leaves it alone.

function(pinwheel_check_compiler problem)
    set(oldest_GNU 12)
    set(oldest_Clang 19)
    set(id "${CMAKE_CXX_COMPILER_ID}")
    if(DEFINED oldest_${id} AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS "${oldest_${id}}")
        string(REPLACE GNU GCC name ${id})
        string(CONCAT text
            "Pinwheel needs ${name} ${oldest_${id}} or later, but ${CMAKE_CXX_COMPILER} is "
            "${name} ${CMAKE_CXX_COMPILER_VERSION}. Name another compiler in CXX, and use a new build folder.")
        set(${problem} "${text}" PARENT_SCOPE)
    endif()
endfunction()

# A new compiler may still use an old library: Clang takes that of whichever GCC it finds.
function(pinwheel_check_standard_library problem)
    set(folder "${CMAKE_BINARY_DIR}/CMakeFiles/pinwheel")
    set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
    try_compile(PINWHEEL_STANDARD_LIBRARY_PASSED "${folder}" "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/standard_library.cpp"
        CXX_STANDARD 23 OUTPUT_VARIABLE output)
    # Any other failure says nothing about the library.
    if(output MATCHES "unfit standard library: ([a-z+]+ [0-9]+)")
        string(CONCAT text
            "Pinwheel needs std::expected and std::move_only_function, as in libstdc++ 12 or later, but "
            "${CMAKE_CXX_COMPILER} uses ${CMAKE_MATCH_1}. Install such a library, or choose it in CMAKE_CXX_FLAGS.")
        set(${problem} "${text}" PARENT_SCOPE)
    endif()
endfunction()

function(pinwheel_check_toolchain problem)
    set(text "")
    pinwheel_check_compiler(text)
    if(NOT text)
        pinwheel_check_standard_library(text)
    endif()
    if(text)
        set(${problem} "${text}" PARENT_SCOPE)
    endif()
endfunction()

# Gives the major version behind the target fmt::fmt, whoever made it, or nothing if that cannot be told.
function(pinwheel_get_fmt_major result)
    set(major "${fmt_VERSION_MAJOR}")
    get_target_property(folders fmt::fmt INTERFACE_INCLUDE_DIRECTORIES)
    string(REGEX REPLACE "\\$<BUILD_INTERFACE:([^>]*)>" "\\1" folders "${folders}")
    # The version is in base.h from {fmt} 11 on, and in core.h before.
    find_file(pinwheel_fmt_header NAMES fmt/base.h fmt/core.h PATHS ${folders} NO_DEFAULT_PATH NO_CMAKE_FIND_ROOT_PATH)
    if(pinwheel_fmt_header)
        file(STRINGS "${pinwheel_fmt_header}" definition REGEX "^#define FMT_VERSION ")
        if(definition MATCHES "[0-9]+")
            math(EXPR major "${CMAKE_MATCH_0} / 10000")
        endif()
    endif()
    unset(pinwheel_fmt_header CACHE)
    set(${result} "${major}" PARENT_SCOPE)
endfunction()

# Makes the target pinwheel::hwloc. hwloc has no CMake package, so many projects have a FindHwloc.cmake, each with
# its own targets. This is no find module, and defines only names of our own, so it can meet none of those.
function(pinwheel_find_hwloc problem)
    if(TARGET pinwheel::hwloc)
        return()
    endif()

    # The usual variables of such modules are hints, so that a program has one hwloc.
    set(roots ${Hwloc_ROOT} $ENV{Hwloc_ROOT})
    get_filename_component(library_folder "${Hwloc_LIBRARY}" DIRECTORY)
    get_filename_component(library_name "${Hwloc_LIBRARY}" NAME)
    find_path(PINWHEEL_HWLOC_INCLUDE_DIR hwloc.h HINTS ${Hwloc_INCLUDE_DIR} ${roots} PATH_SUFFIXES include)
    find_library(PINWHEEL_HWLOC_LIBRARY NAMES ${library_name} hwloc HINTS ${library_folder} ${roots}
        PATH_SUFFIXES lib/${CMAKE_LIBRARY_ARCHITECTURE} lib64 lib)
    mark_as_advanced(PINWHEEL_HWLOC_INCLUDE_DIR PINWHEEL_HWLOC_LIBRARY)

    set(oldest 2.5) # for HWLOC_TOPOLOGY_FLAG_DONT_CHANGE_BINDING
    set(header "${PINWHEEL_HWLOC_INCLUDE_DIR}/hwloc.h")
    set(fault "")
    if(NOT PINWHEEL_HWLOC_LIBRARY OR NOT EXISTS "${header}")
        set(fault "none was found")
    else()
        file(STRINGS "${header}" definition REGEX "^#define HWLOC_API_VERSION ")
        if(definition MATCHES "0x[0-9a-fA-F]+")
            math(EXPR major "${CMAKE_MATCH_0} >> 16")
            math(EXPR minor "(${CMAKE_MATCH_0} >> 8) & 255")
            if("${major}.${minor}" VERSION_LESS oldest)
                set(fault "${header} has the interface of hwloc ${major}.${minor}")
            endif()
        endif()
    endif()

    if(fault)
        string(CONCAT text
            "Pinwheel needs hwloc ${oldest} or later, but ${fault}. Install its development files "
            "(on Debian and Ubuntu: libhwloc-dev), or name their prefix in Hwloc_ROOT.")
        set(${problem} "${text}" PARENT_SCOPE)
        # The next run must search again, or the remedy would have no effect.
        unset(PINWHEEL_HWLOC_INCLUDE_DIR CACHE)
        unset(PINWHEEL_HWLOC_LIBRARY CACHE)
        return()
    endif()

    add_library(pinwheel::hwloc UNKNOWN IMPORTED)
    set_target_properties(pinwheel::hwloc PROPERTIES
        IMPORTED_LOCATION "${PINWHEEL_HWLOC_LIBRARY}" INTERFACE_INCLUDE_DIRECTORIES "${PINWHEEL_HWLOC_INCLUDE_DIR}")
endfunction()

# Makes the target pinwheel::<name> for a C library that has no CMake package, or none on every system. Not all of
# their headers state a version, so this looks for `call`, which came with the oldest that will do. It sets `problem`
# to `need` if there is no such library.
function(pinwheel_find_library problem name header call need)
    if(TARGET pinwheel::${name})
        return()
    endif()

    string(TOUPPER "PINWHEEL_${name}" prefix)
    find_path(${prefix}_INCLUDE_DIR ${header})
    find_library(${prefix}_LIBRARY ${name})
    mark_as_advanced(${prefix}_INCLUDE_DIR ${prefix}_LIBRARY)

    set(declaration "")
    if(${prefix}_LIBRARY AND EXISTS "${${prefix}_INCLUDE_DIR}/${header}")
        file(STRINGS "${${prefix}_INCLUDE_DIR}/${header}" declaration REGEX "${call}")
    endif()
    if(NOT declaration)
        set(${problem} "${need}" PARENT_SCOPE)
        unset(${prefix}_INCLUDE_DIR CACHE)
        unset(${prefix}_LIBRARY CACHE)
        return()
    endif()

    add_library(pinwheel::${name} UNKNOWN IMPORTED)
    set_target_properties(pinwheel::${name} PROPERTIES
        IMPORTED_LOCATION "${${prefix}_LIBRARY}" INTERFACE_INCLUDE_DIRECTORIES "${${prefix}_INCLUDE_DIR}")
endfunction()

macro(pinwheel_find_uring problem)
    pinwheel_find_library(${problem} uring liburing.h io_uring_get_events
        "Pinwheel's io_uring needs liburing 2.3 or later (on Debian and Ubuntu: liburing-dev).")
endmacro()

macro(pinwheel_find_nghttp2 problem)
    pinwheel_find_library(${problem} nghttp2 nghttp2/nghttp2.h nghttp2_session_change_extpri_stream_priority
        "Pinwheel's HTTP/2 needs nghttp2 1.49 or later (on Debian and Ubuntu: libnghttp2-dev).")
endmacro()

macro(pinwheel_find_wslay problem)
    pinwheel_find_library(${problem} wslay wslay/wslay.h wslay_frame_recv
        "Pinwheel's WebSocket needs wslay 1 (on Debian and Ubuntu: libwslay-dev).")
endmacro()
