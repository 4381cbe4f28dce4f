file(GLOB_RECURSE program_sources CONFIGURE_DEPENDS src/program/*.cpp)
file(GLOB_RECURSE client_sources CONFIGURE_DEPENDS src/http/client/*.cpp)
file(GLOB http2_sources CONFIGURE_DEPENDS src/http/h2/*.cpp)
file(GLOB web_socket_sources CONFIGURE_DEPENDS src/http/ws/*.cpp)

pinwheel_add_layer(net EXCEPT ${program_sources} ${client_sources} ${http2_sources} ${web_socket_sources})
target_link_libraries(pinwheel_net PUBLIC pinwheel::shard PRIVATE $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
# The JSON library is slow to compile, so its one user is a unit of its own.
set_source_files_properties(src/admin/json_pages.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

include(src/admin/page/embed.cmake)
pinwheel_embed_page(${CMAKE_CURRENT_SOURCE_DIR}/src/admin/page dashboard_parts.inc)
target_include_directories(pinwheel_net PRIVATE ${CMAKE_CURRENT_BINARY_DIR})

if(PINWHEEL_TLS)
    find_package(OpenSSL 3 REQUIRED)
    target_link_libraries(pinwheel_net PRIVATE OpenSSL::SSL)
    target_compile_definitions(pinwheel_net PUBLIC PINWHEEL_TLS)
else()
    file(GLOB_RECURSE tls_sources CONFIGURE_DEPENDS src/tls/*.cpp)
    set_source_files_properties(${tls_sources} src/platform/linux/pem_files.cpp PROPERTIES HEADER_FILE_ONLY ON)
endif()

if(PINWHEEL_HAS_CLIENT)
    target_sources(pinwheel_net PRIVATE ${client_sources})
    target_link_libraries(pinwheel_net PRIVATE uriparser::uriparser)
endif()

if(PINWHEEL_HAS_HTTP2)
    target_sources(pinwheel_net PRIVATE ${http2_sources})
    target_link_libraries(pinwheel_net PRIVATE pinwheel::nghttp2)
    target_compile_definitions(pinwheel_net PRIVATE PINWHEEL_HTTP2)
endif()

if(PINWHEEL_HAS_WEB_SOCKET)
    if(NOT PINWHEEL_HAS_CLIENT)
        list(FILTER web_socket_sources EXCLUDE REGEX "/connect\\.cpp$")
    endif()
    target_sources(pinwheel_net PRIVATE ${web_socket_sources})
    target_link_libraries(pinwheel_net PRIVATE pinwheel::wslay)
endif()

# A unity build makes four units. In one, a request's whole path through the server can be inlined. The client and
# WebSocket have their own, so that a program that uses neither takes nothing of theirs from the static library.
set_target_properties(pinwheel_net PROPERTIES UNITY_BUILD_MODE GROUP)
get_target_property(all_sources pinwheel_net SOURCES)
file(GLOB http_server_sources CONFIGURE_DEPENDS
     src/http/*.cpp src/http/h1/*.cpp src/http/h1/message/*.cpp
     src/http/request/*.cpp src/http/response/*.cpp src/http/routing/*.cpp)
set_source_files_properties(${all_sources} PROPERTIES UNITY_GROUP rest)
set_source_files_properties(${web_socket_sources} PROPERTIES UNITY_GROUP web_socket)
set_source_files_properties(${http_server_sources} ${http2_sources} PROPERTIES UNITY_GROUP http_server)
set_source_files_properties(${client_sources} PROPERTIES UNITY_GROUP http_client)

if(TARGET CLI11::CLI11)
    pinwheel_add_library(program ${program_sources})
    # CLI11 is all headers, and in none of ours, so the installed package does not need it.
    target_link_libraries(pinwheel_program PUBLIC pinwheel::net PRIVATE $<BUILD_INTERFACE:CLI11::CLI11>)
    target_compile_definitions(pinwheel_program PRIVATE PINWHEEL_VERSION="${PROJECT_VERSION}")
    # CLI11 is slow to compile, so its one user is a unit of its own.
    set_source_files_properties(src/program/platform/linux/command_line.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
else()
    message(STATUS "Pinwheel: leaving out pinwheel::program, which needs CLI11 2 (on Debian and Ubuntu: libcli11-dev)")
endif()

get_property(simulated_sources GLOBAL PROPERTY PINWHEEL_SIMULATED_SOURCES)
pinwheel_add_library(sim ${simulated_sources})
set_target_properties(pinwheel_sim PROPERTIES UNITY_BUILD_BATCH_SIZE 0)
target_include_directories(pinwheel_sim PRIVATE ../core/src ../shard/src)
target_link_libraries(pinwheel_sim PUBLIC pinwheel::net)
if(PINWHEEL_TLS)
    target_link_libraries(pinwheel_sim PRIVATE OpenSSL::Crypto OpenSSL::SSL)
endif()

if(PINWHEEL_BUILD_PROGRAMS)
    add_subdirectory(examples)
endif()
