// The keys here mirror src/config.cpp and src/snapshot_config.cpp. A test holds the two to the same verdicts.
#include "../store.hpp"

#include <ranges>

namespace cairn::cli {
namespace {

constexpr std::string_view fixed_part = R"json({
  "$schema": "http://json-schema.org/draft-07/schema#",
  "title": "cairn config",
  "allowComments": true,
  "allowTrailingCommas": true,
  "type": "object",
  "required": ["backend"],
  "additionalProperties": false,
  "properties": {
    "$schema": {"type": "string"},
    "backend": {"$ref": "#/definitions/backend"},
    "plugin_paths": {"description": "Folders to search for plugins first", "type": "array", "items": {"type": "string"}},
    "save": {"type": "object", "additionalProperties": false, "properties": {
      "schedule": {"$ref": "#/definitions/schedule"},
      "durability": {"description": "A strict save is durable when it returns", "enum": ["strict", "relaxed"]},
      "keep": {"type": "object", "additionalProperties": false, "minProperties": 1, "properties": {
        "last": {"description": "Keep this many of the latest snapshots", "type": "integer", "minimum": 0},
        "hourly": {"description": "Keep the latest of this many simulated hours", "type": "integer", "minimum": 0},
        "daily": {"description": "Keep the latest of this many simulated days", "type": "integer", "minimum": 0},
        "monthly": {"description": "Keep the latest of this many simulated months", "type": "integer", "minimum": 0}
      }}
    }},
    "restore": {"type": "object", "additionalProperties": false, "properties": {
      "at": {"description": "The snapshot to restore", "anyOf": [
        {"const": "latest"},
        {"type": "object", "additionalProperties": false, "minProperties": 1, "maxProperties": 1, "properties": {
          "step": {"type": "integer"},
          "time": {"type": ["string", "integer"], "examples": ["1998-03-06 12:00"]}
        }}
      ]},
      "if_missing": {"description": "What to do when nothing has been saved", "enum": ["error", "start_fresh"]},
      "backend": {"$ref": "#/definitions/backend"}
    }}
  },
  "definitions": {
    "schedules": {"type": "array", "minItems": 1, "items": {"$ref": "#/definitions/schedule"}},
    "schedule": {"description": "When to save; a list means any of its rules", "anyOf": [
      {"enum": ["hourly", "daily", "monthly", "end_of_run", "manual"]},
      {"$ref": "#/definitions/schedules"},
      {"type": "object", "additionalProperties": false, "minProperties": 1, "maxProperties": 1, "properties": {
        "every": {"description": "An interval of simulation time", "type": "string", "examples": ["6h"]},
        "every_steps": {"description": "A number of steps", "type": "integer", "minimum": 1},
        "wall_clock": {"description": "Real time since the last save", "type": "string", "examples": ["30m"]},
        "any_of": {"$ref": "#/definitions/schedules"},
        "all_of": {"$ref": "#/definitions/schedules"}
      }}
    ]},
    "backend": {
      "type": "object",
      "required": ["plugin"],
      "additionalProperties": false,
      "properties": {
        "plugin": {"description": "A plugin's name, or the path of its file", "type": "string"},
        "options": {"type": "object"}
      },
      "allOf": [)json";

void append(std::string& list, std::string_view item, std::string_view separator = ", ") {
    list.append(list.empty() ? "" : separator).append(item);
}

std::string words_of(std::string_view choices) {
    std::string words;
    for (const auto word : choices | std::views::split('|')) append(words, json_string({word.begin(), word.end()}));
    return words;
}

std::string type_of(const cairn_option& option) {
    switch (option.type) {
    case CAIRN_OPTION_CHOICE: return R"("enum": [)" + words_of(option.choices) + "]";
    case CAIRN_OPTION_BOOL: return R"("type": "boolean")";
    case CAIRN_OPTION_INTEGER: return R"("type": "integer")";
    case CAIRN_OPTION_SIZE: return R"("type": ["string", "integer"])";
    case CAIRN_OPTION_MAP: return R"("type": "object")";
    case CAIRN_OPTION_BACKEND: return R"("allOf": [{"$ref": "#/definitions/backend"}])";
    default: return R"("type": "string")";
    }
}

std::string describe(const cairn_option& option) {
    std::string fields = type_of(option);
    if (option.help) append(fields, R"("description": )" + json_string(option.help));
    if (option.default_value) {
        const bool bare = option.type == CAIRN_OPTION_BOOL || option.type == CAIRN_OPTION_INTEGER;
        append(fields, R"("default": )" + (bare ? option.default_value : json_string(option.default_value)));
    }
    return "\n            " + json_string(option.name) + ": {" + fields + "}";
}

/// All that the schema says of one plugin. The example makes an editor offer its name.
std::string describe(const std::string& name, const Plugin& plugin) {
    std::string options;
    std::string required;
    for (const cairn_option& option : plugin.options()) {
        append(options, describe(option), ",");
        if (option.required != 0 && !option.default_value) append(required, json_string(option.name));
    }
    const std::string quoted = json_string(name);
    return R"(
        {"title": )" +
           quoted + R"(, "properties": {"plugin": {"examples": [)" + quoted + R"(]}},
         "if": {"required": ["plugin"], "properties": {"plugin": {"const": )" +
           quoted + R"(}}},
         "then": {"required": [)" +
           (required.empty() ? "" : R"("options")") + R"(], "properties": {"options": {
           "additionalProperties": false, "required": [)" +
           required + R"(], "properties": {)" + options + R"(
         }}}}})";
}

Exit run_schema(const Arguments& /*arguments*/) {
    std::string plugins;
    for (const auto& [name, file] : loaded(list_plugins())) {
        if (const auto plugin = load_plugin(file)) append(plugins, describe(name, *plugin), ",");
        else warn("left out: " + plugin.error().message);
    }
    print(std::string(fixed_part) + plugins + "\n      ]\n    }\n  }\n}\n");
    return Exit::fine;
}

} // namespace

Command schema_command() {
    return {"schema",
            "Print the JSON Schema of a config, for editors",
            R"(It has the options of every plugin that `cairn plugins` lists. Name the file in a config's "$schema" key.

Example:
  cairn schema > cairn.schema.json)",
            {},
            run_schema};
}

} // namespace cairn::cli
