# Checks the toolchain, and finds the libraries that the layers share.

include(${CMAKE_CURRENT_LIST_DIR}/PinwheelRequirements.cmake)

set(problem "")
pinwheel_check_toolchain(problem)
if(problem)
    message(FATAL_ERROR "${problem}")
endif()

pinwheel_find_hwloc(problem)
if(problem)
    message(FATAL_ERROR "${problem}")
endif()

# Without liburing, files work all the same, on helper threads.
set(PINWHEEL_HAS_URING OFF)
if(PINWHEEL_URING)
    set(uring_problem "")
    pinwheel_find_uring(uring_problem)
    if(uring_problem)
        message(STATUS "${uring_problem} Leaving it out: files will use helper threads.")
    else()
        set(PINWHEEL_HAS_URING ON)
    endif()
endif()

# A program can have only one fmt::fmt, so a parent project's is the one to use.
set(oldest_fmt 9)
if(NOT TARGET fmt::fmt)
    find_package(fmt ${oldest_fmt} CONFIG REQUIRED)
endif()
pinwheel_get_fmt_major(PINWHEEL_FMT_MAJOR)
if(PINWHEEL_FMT_MAJOR AND PINWHEEL_FMT_MAJOR LESS oldest_fmt)
    message(FATAL_ERROR "Pinwheel needs {fmt} ${oldest_fmt} or later, but fmt::fmt is {fmt} ${PINWHEEL_FMT_MAJOR}.")
endif()

find_package(Threads REQUIRED)
find_package(Boost 1.74 CONFIG REQUIRED COMPONENTS context)
if(NOT TARGET nlohmann_json::nlohmann_json)
    find_package(nlohmann_json 3 CONFIG REQUIRED)
endif()

# Only the HTTP client needs uriparser. A build without programs goes on without the client if it is missing.
if(NOT TARGET uriparser::uriparser)
    find_package(uriparser 0.9 CONFIG QUIET COMPONENTS char)
endif()
set(PINWHEEL_HAS_CLIENT OFF)
set(uriparser_remedy "uriparser 0.9 or later (on Debian and Ubuntu: liburiparser-dev)")
if(TARGET uriparser::uriparser)
    set(PINWHEEL_HAS_CLIENT ON)
elseif(PINWHEEL_BUILD_PROGRAMS OR PINWHEEL_BUILD_TESTS)
    message(FATAL_ERROR "Pinwheel's programs and tests need ${uriparser_remedy}.")
else()
    message(STATUS "Pinwheel: leaving out the HTTP client, which needs ${uriparser_remedy}")
endif()

# Only pinwheel::program needs CLI11. A build without programs goes on without that library if CLI11 is missing.
if(NOT TARGET CLI11::CLI11)
    if(PINWHEEL_BUILD_PROGRAMS)
        find_package(CLI11 2 CONFIG REQUIRED)
    else()
        find_package(CLI11 2 CONFIG QUIET)
    endif()
endif()
