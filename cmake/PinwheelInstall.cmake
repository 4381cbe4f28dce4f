# The CMake package and pinwheel.pc. Both find the rest relative to themselves, so an install can be moved.

include(CMakePackageConfigHelpers)
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/pinwheel)

get_property(components GLOBAL PROPERTY PINWHEEL_COMPONENTS)
list(JOIN components ", " components_text)
configure_file(cmake/pinwheel-config.cmake.in pinwheel-config.cmake @ONLY)
configure_file(cmake/pinwheel-checks.cmake.in pinwheel-checks.cmake @ONLY)
write_basic_package_version_file(pinwheel-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(EXPORT pinwheel NAMESPACE pinwheel:: FILE pinwheel-targets.cmake DESTINATION ${package_dir})
install(FILES
    ${PROJECT_BINARY_DIR}/pinwheel-config.cmake ${PROJECT_BINARY_DIR}/pinwheel-config-version.cmake
    ${PROJECT_BINARY_DIR}/pinwheel-checks.cmake cmake/PinwheelRequirements.cmake cmake/standard_library.cpp
    DESTINATION ${package_dir})

file(RELATIVE_PATH pc_to_libraries ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_LIBDIR})
file(RELATIVE_PATH pc_to_headers ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
# Each library needs only those that were made before it, and a static link wants the dependent one first.
list(TRANSFORM components PREPEND -lpinwheel_ OUTPUT_VARIABLE pc_libraries)
list(REVERSE pc_libraries)
list(JOIN pc_libraries " " pc_libraries)
list(JOIN PINWHEEL_SANITIZER_FLAGS " " pc_sanitizer_flags)
if(BUILD_SHARED_LIBS)
    set(pc_requires "Requires.private")
else()
    set(pc_requires "Requires")
endif()
if(PINWHEEL_TLS)
    set(pc_tls_requires "openssl >= 3")
    set(pc_tls_flags -DPINWHEEL_TLS)
endif()
if(PINWHEEL_HAS_URING)
    set(pc_uring_requires "liburing >= 2.3")
endif()
if(PINWHEEL_HAS_CLIENT)
    set(pc_client_requires "liburiparser >= 0.9")
endif()
configure_file(cmake/pinwheel.pc.in pinwheel.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/pinwheel.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

if(PROJECT_IS_TOP_LEVEL) # `cpack` then makes a .deb
    install(FILES README.md TYPE DOC)
    install(DIRECTORY docs TYPE DOC FILES_MATCHING PATTERN *.md PATTERN *.png PATTERN doxygen EXCLUDE) # but not its tools
    set(CPACK_GENERATOR DEB)
    set(CPACK_PACKAGE_CONTACT "The Pinwheel project")
    set(CPACK_PACKAGE_DESCRIPTION "Headers, libraries, the pinwheel program and the example servers.")
    set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
    set(CPACK_DEBIAN_PACKAGE_SECTION libdevel)
    set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
    set(CPACK_DEBIAN_PACKAGE_DEPENDS "libboost-dev, libboost-context-dev, libfmt-dev, libhwloc-dev, libssl-dev")
    if(PINWHEEL_HAS_URING)
        string(APPEND CPACK_DEBIAN_PACKAGE_DEPENDS ", liburing-dev")
    endif()
    if(PINWHEEL_HAS_CLIENT)
        string(APPEND CPACK_DEBIAN_PACKAGE_DEPENDS ", liburiparser-dev")
    endif()
    include(CPack)
endif()
