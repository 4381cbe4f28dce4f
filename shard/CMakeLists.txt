pinwheel_add_layer(shard)
set_target_properties(pinwheel_shard PROPERTIES UNITY_BUILD_BATCH_SIZE 0)
target_link_libraries(pinwheel_shard PUBLIC pinwheel::core PRIVATE Hwloc::hwloc $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
