file(GLOB uring_sources CONFIGURE_DEPENDS src/platform/linux/uring/*.cpp)

pinwheel_add_layer(core EXCEPT ${uring_sources})
set_target_properties(pinwheel_core PROPERTIES UNITY_BUILD_BATCH_SIZE 0)
target_compile_features(pinwheel_core PUBLIC cxx_std_23)
target_compile_options(pinwheel_core PUBLIC ${PINWHEEL_PUBLIC_FLAGS} ${PINWHEEL_SANITIZER_FLAGS})
target_link_options(pinwheel_core PUBLIC ${PINWHEEL_SANITIZER_FLAGS})
target_link_libraries(pinwheel_core PUBLIC Boost::context Threads::Threads)

if(PINWHEEL_HAS_URING)
    target_sources(pinwheel_core PRIVATE ${uring_sources})
    target_link_libraries(pinwheel_core PRIVATE pinwheel::uring)
    target_compile_definitions(pinwheel_core PRIVATE PINWHEEL_URING)
    # liburing's header brings the kernel's macros, which the other files must not see.
    set_source_files_properties(${uring_sources} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
endif()

if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
    # One unmarked object keeps a whole program from claiming that it can run with a shadow stack, as the switch cannot.
    target_compile_options(pinwheel_core PRIVATE -fcf-protection=none)
endif()

if(PINWHEEL_INSTALL)
    install(FILES gdb/pinwheel.py DESTINATION ${CMAKE_INSTALL_DATADIR}/pinwheel/gdb)
endif()
