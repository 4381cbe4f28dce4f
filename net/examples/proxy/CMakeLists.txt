# Builds as part of Pinwheel, or copied out, against the installed package.
cmake_minimum_required(VERSION 3.22)
project(pinwheel-proxy CXX)

if(NOT TARGET pinwheel::program)
    find_package(pinwheel 1 REQUIRED COMPONENTS program)
endif()

# All of the proxy but its main is a library, so that tests can link it.
add_library(pinwheel_proxy STATIC headers.cpp proxy.cpp tunnel.cpp upstreams.cpp)
target_link_libraries(pinwheel_proxy PUBLIC pinwheel::net)

add_executable(pinwheel-proxy main.cpp)
target_link_libraries(pinwheel-proxy PRIVATE pinwheel_proxy pinwheel::program)
