# Builds as part of Pinwheel, or copied out, against the installed package.
cmake_minimum_required(VERSION 3.22)
project(pinwheel-http CXX)

if(NOT TARGET pinwheel::program)
    find_package(pinwheel 1 REQUIRED COMPONENTS program)
endif()

add_executable(pinwheel-http main.cpp)
target_link_libraries(pinwheel-http PRIVATE pinwheel::program)
