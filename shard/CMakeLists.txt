pinwheel_add_layer(shard)
set_target_properties(pinwheel_shard PROPERTIES UNITY_BUILD_BATCH_SIZE 0)
# The JSON library is slow to compile, so its one user is a unit apart from the mailbox.
set_source_files_properties(src/observe/utilization_json.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_link_libraries(pinwheel_shard PUBLIC pinwheel::core PRIVATE pinwheel::hwloc $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
