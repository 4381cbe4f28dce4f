# A user's project, for tests/package/run.
cmake_minimum_required(VERSION 3.22)
project(server CXX)

if(PINWHEEL_URL)
    include(FetchContent)
    FetchContent_Declare(pinwheel GIT_REPOSITORY ${PINWHEEL_URL} GIT_TAG ${PINWHEEL_COMMIT})
    FetchContent_MakeAvailable(pinwheel)
else()
    find_package(pinwheel 1 REQUIRED)
endif()

add_executable(server server.cpp)
target_link_libraries(server PRIVATE pinwheel::net)
