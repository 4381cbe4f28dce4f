pinwheel_add_layer(net)
target_link_libraries(pinwheel_net PUBLIC pinwheel::shard)

if(PINWHEEL_BUILD_PROGRAMS)
    add_subdirectory(examples)
endif()
