cairn_add_bundled_plugin(memory memory.cpp)
