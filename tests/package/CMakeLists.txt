# A user's project, for tests/package/run.
cmake_minimum_required(VERSION 3.22)
project(server CXX)

# Its own find modules are of no use to Pinwheel.
foreach(name Boost CLI11 fmt Hwloc nlohmann_json OpenSSL Threads)
    file(WRITE ${PROJECT_BINARY_DIR}/modules/Find${name}.cmake "message(FATAL_ERROR \"the user's Find${name} ran\")")
endforeach()
list(APPEND CMAKE_MODULE_PATH ${PROJECT_BINARY_DIR}/modules)

if(PINWHEEL_URL)
    include(FetchContent)
    FetchContent_Declare(pinwheel GIT_REPOSITORY ${PINWHEEL_URL} GIT_TAG ${PINWHEEL_COMMIT})
    FetchContent_MakeAvailable(pinwheel)
else()
    find_package(pinwheel 1 REQUIRED)
endif()

add_executable(readme readme.cpp)
target_link_libraries(readme PRIVATE pinwheel::program)

add_executable(no_program no_program.cpp)
target_link_libraries(no_program PRIVATE pinwheel::net)

add_executable(simulated simulated.cpp)
target_link_libraries(simulated PRIVATE pinwheel::sim)
