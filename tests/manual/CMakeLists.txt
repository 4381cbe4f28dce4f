# The whole programs of the README and the manual. tests/programs/test_manual.py runs them.
file(GLOB pages CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/docs/*.md)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${pages} extract.py pages.py)
execute_process(COMMAND ${Python3_EXECUTABLE} -B ${CMAKE_CURRENT_SOURCE_DIR}/extract.py ${CMAKE_CURRENT_BINARY_DIR}
    OUTPUT_VARIABLE separate_programs COMMAND_ERROR_IS_FATAL ANY)

add_executable(manual-programs ${CMAKE_CURRENT_BINARY_DIR}/programs.cpp)
set(targets manual-programs)
if(NOT CMAKE_UNITY_BUILD) # this build checks that each file includes what it uses, so it checks each program too
    add_library(manual-programs-alone OBJECT ${separate_programs})
    pinwheel_precompile_headers(manual-programs-alone <pinwheel/core.hpp>) # hides nothing, since each includes it
    list(APPEND targets manual-programs-alone)
endif()
foreach(target ${targets})
    target_link_libraries(${target} PRIVATE pinwheel::program pinwheel::sim)
    target_compile_options(${target} PRIVATE -O0)
    pinwheel_compile_strictly(${target})
endforeach()

# The write-ahead log of the manual, for tests/programs/test_write_ahead_log.py to kill.
add_executable(log-writer log_writer.cpp)
target_include_directories(log-writer SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR}) # manual-programs has its warnings
target_include_directories(log-writer PRIVATE ${PROJECT_SOURCE_DIR}/core/src)
target_link_libraries(log-writer PRIVATE pinwheel::core)
target_compile_options(log-writer PRIVATE -O0)
pinwheel_compile_strictly(log-writer)

# The remedy for plug-ins, as docs/traps.md gives it.
add_library(plug-in MODULE plug_in.cpp)
add_executable(plug-in-host plug_in_host.cpp)
set_target_properties(plug-in-host PROPERTIES ENABLE_EXPORTS ON)
foreach(target plug-in plug-in-host)
    target_link_libraries(${target} PRIVATE pinwheel::core ${CMAKE_DL_LIBS})
    target_compile_options(${target} PRIVATE -O0)
    pinwheel_compile_strictly(${target})
endforeach()
add_test(NAME programs.plug-in COMMAND plug-in-host $<TARGET_FILE:plug-in>)
# Two copies of the library are the point of it.
set_tests_properties(programs.plug-in PROPERTIES
    TIMEOUT ${PINWHEEL_TEST_SECONDS} ENVIRONMENT ASAN_OPTIONS=detect_odr_violation=0)
