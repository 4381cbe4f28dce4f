pinwheel_add_layer(shard)
set_target_properties(pinwheel_shard PROPERTIES UNITY_BUILD_MODE GROUP)
# The reports run seldom, and are slow to compile, so they are a unit apart from the mailbox.
file(GLOB_RECURSE sources src/*.cpp)
set_source_files_properties(${sources} PROPERTIES UNITY_GROUP runtime)
set_source_files_properties(src/observe/inspector.cpp src/observe/prometheus.cpp src/observe/utilization_json.cpp
    PROPERTIES UNITY_GROUP reports)
target_link_libraries(pinwheel_shard PUBLIC pinwheel::core PRIVATE pinwheel::hwloc $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
