# Builds as part of Pinwheel, or copied out, against the installed package.
cmake_minimum_required(VERSION 3.22)
project(pinwheel-kv CXX)

if(NOT TARGET pinwheel::program)
    find_package(pinwheel 1 REQUIRED COMPONENTS program)
endif()
if(NOT TARGET fmt::fmt)
    find_package(fmt 9 CONFIG REQUIRED)
endif()

# All of the server but its main is a library, so that tests can link it.
file(GLOB_RECURSE parts CONFIGURE_DEPENDS commands/*.cpp memory/*.cpp store/*.cpp)
add_library(pinwheel_kv STATIC ${parts} pipeline.cpp reply.cpp resp.cpp session.cpp)
target_link_libraries(pinwheel_kv PUBLIC pinwheel::net PRIVATE fmt::fmt)
# A unity build makes one unit of the library, so that a command's whole path can be inlined.
set_target_properties(pinwheel_kv PROPERTIES UNITY_BUILD_BATCH_SIZE 0)

add_executable(pinwheel-kv main.cpp)
target_link_libraries(pinwheel-kv PRIVATE pinwheel_kv pinwheel::program)
