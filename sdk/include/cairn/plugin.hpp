// All that a plugin author includes.
//
//     class MyBackend : public cairn::kit::Backend {
//     public:
//         static cairn::PluginInfo plugin_info();
//         explicit MyBackend(const cairn::OpenContext& context);
//         ...
//     };
//     CAIRN_EXPORT_PLUGIN(MyBackend)
#pragma once

#include <cairn/plugin/export.hpp>
#include <cairn/plugin/kit.hpp>
#include <cairn/plugin/options.hpp>
#include <cairn/plugin/winner.hpp>
