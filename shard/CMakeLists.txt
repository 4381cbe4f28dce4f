pinwheel_add_layer(shard)
target_link_libraries(pinwheel_shard PUBLIC pinwheel::core PRIVATE Hwloc::hwloc $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
