# Each folder is a user's project, written against one release. See README.md.

add_test(NAME compat.frozen COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/frozen.py)
add_test(NAME compat.frozen.itself COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/test_frozen.py)

# DESTDIR keeps even an absolute install directory inside the build.
set(destination ${CMAKE_CURRENT_BINARY_DIR}/installed)
if(NOT CMAKE_CROSSCOMPILING)
    add_test(NAME compat.clean COMMAND ${CMAKE_COMMAND} -E rm -rf ${destination})
    add_test(NAME compat.install COMMAND ${CMAKE_COMMAND} --install ${PROJECT_BINARY_DIR})
    set_tests_properties(compat.install PROPERTIES ENVIRONMENT DESTDIR=${destination} DEPENDS compat.clean)
    set_tests_properties(compat.clean compat.install PROPERTIES FIXTURES_SETUP installed)
endif()

file(GLOB projects CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */CMakeLists.txt)
foreach(project ${projects})
    cmake_path(GET project PARENT_PATH release)
    add_subdirectory(${release})
    get_directory_property(targets DIRECTORY ${release} BUILDSYSTEM_TARGETS)
    foreach(target ${targets})
        target_compile_options(${target} PRIVATE -O0) # for a quick build
        pinwheel_compile_strictly(${target})
    endforeach()

    # Configuring is enough to find the installed package, its targets and its files.
    if(NOT CMAKE_CROSSCOMPILING)
        add_test(NAME compat.${release}.package
            COMMAND ${CMAKE_COMMAND} -S ${CMAKE_CURRENT_SOURCE_DIR}/${release} -B ${destination}/user-${release}
                    -G ${CMAKE_GENERATOR} -DCMAKE_CXX_COMPILER=${CMAKE_CXX_COMPILER}
                    "-DCMAKE_PREFIX_PATH=${destination}${CMAKE_INSTALL_PREFIX};${CMAKE_PREFIX_PATH}")
        set_tests_properties(compat.${release}.package PROPERTIES FIXTURES_REQUIRED installed)
    endif()
endforeach()

get_directory_property(tests TESTS)
set_tests_properties(${tests} PROPERTIES TIMEOUT ${PINWHEEL_TEST_SECONDS})
