#include "paths.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <climits>
#include <cstdlib>
#include <ctime>
#include <filesystem>

namespace cairn::host {
namespace {

constexpr std::string_view variable_prefix = "env:";

std::string variable(const Setting& setting, std::string_view name) {
    const char* value = std::getenv(std::string(name).c_str());
    // An empty value would silently name another place.
    if (!value || *value == '\0') {
        setting.refuse("the environment variable " + quote(name) + (value ? " is empty" : " is not set"));
    }
    return value;
}

/// Takes `{{ name }}` off the start of `rest`, and gives the name without the spaces around it.
std::string_view take_token(const Setting& setting, std::string_view& rest) {
    const std::size_t end = rest.find("}}");
    if (end == std::string_view::npos) setting.refuse("{{ has no }} after it");
    std::string_view name = rest.substr(2, end - 2);
    rest.remove_prefix(end + 2);
    name.remove_prefix(std::min(name.find_first_not_of(' '), name.size()));
    return name.substr(0, name.find_last_not_of(' ') + 1);
}

std::string local_date() {
    const std::time_t now = std::time(nullptr);
    std::tm local{};
    localtime_r(&now, &local);
    std::array<char, 16> text{};
    return {text.data(), std::strftime(text.data(), text.size(), "%Y%m%d", &local)};
}

std::string host_name() {
    std::array<char, HOST_NAME_MAX + 1> name{};
    if (gethostname(name.data(), name.size() - 1) != 0) fail(io_error("the system did not give this host's name"));
    return name.data();
}

std::string launcher_rank(const Setting& setting) {
    for (const char* name : {"OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK", "SLURM_PROCID"}) {
        const char* value = std::getenv(name);
        if (!value || *value == '\0') continue;
        if (std::string_view(value).find_first_not_of("0123456789") == std::string_view::npos) return value;
        setting.refuse(std::string("{{rank}} comes from ") + name + ", but " + quote(value) + " is not a rank");
    }
    return "0";
}

/// `$NAME`, `${NAME}` or `$(COMMAND)`, anywhere.
bool has_shell_variable(std::string_view text) {
    const auto starts_one = [](char first, unsigned char next) {
        return first == '$' && (std::isalpha(next) != 0 || next == '_' || next == '{' || next == '(');
    };
    return std::ranges::adjacent_find(text, starts_one) != text.end();
}

/// Builds a path and its glob pattern side by side.
class Expander {
public:
    Expander(const Setting& setting, std::int32_t type, const PathContext& context)
        : setting_(setting), type_(type), context_(context) {}

    ResolvedPath expand() && {
        std::string_view rest = setting_.text();
        if (rest.empty()) setting_.refuse("a path cannot be empty");
        if (rest.starts_with('~')) add_home(rest);
        while (!rest.empty()) {
            if (rest.starts_with("{{")) add_token(rest);
            else add_character(rest);
        }
        check_for_slips();
        if (is_url(path_.text)) check_url();
        else make_absolute();
        if (has_wildcards_) path_.text.clear();
        if (type_ != CAIRN_OPTION_FILES) path_.pattern.clear();
        return std::move(path_);
    }

private:
    void add_literal(std::string_view text) {
        path_.text += text;
        path_.pattern += escape_for_glob(text);
    }

    void add_home(std::string_view& rest) {
        rest.remove_prefix(1);
        if (!rest.empty() && rest.front() != '/')
            setting_.refuse("~ stands only for your own home folder, as in ~/data");
        add_literal(variable(setting_, "HOME"));
    }

    void add_character(std::string_view& rest) {
        if (rest.starts_with("}}")) setting_.refuse("}} has no {{ before it");
        const bool is_glob = type_ == CAIRN_OPTION_FILES;
        const bool escaped = is_glob && rest.front() == '\\' && rest.size() > 1;
        if (escaped) rest.remove_prefix(1);
        if (is_glob && !escaped && wildcards.find(rest.front()) != std::string_view::npos) {
            has_wildcards_ = true;
            path_.text += rest.front();
            path_.pattern += rest.front();
        } else {
            add_literal(rest.substr(0, 1));
        }
        rest.remove_prefix(1);
    }

    void add_token(std::string_view& rest) {
        const std::string_view name = take_token(setting_, rest);
        const LoadOptions& given = context_.tokens;
        if (name.starts_with(variable_prefix)) {
            add_literal(variable(setting_, name.substr(variable_prefix.size())));
        } else if (name == "date") {
            path_.uses_date = true;
            add_literal(local_date());
        } else if (name == "scratch") {
            if (!given.scratch) setting_.refuse("{{scratch}} is only for cairn-conformance and cairn bench");
            path_.uses_scratch = true;
            add_literal(*given.scratch);
        } else if (name == "rank") {
            add_own(name, given.rank ? std::to_string(*given.rank) : launcher_rank(setting_), "[0-9]*");
        } else if (name == "pid") {
            add_own(name, std::to_string(getpid()), "[0-9]*");
        } else if (name == "host") {
            add_own(name, host_name(), "*");
        } else {
            setting_.refuse("unknown token " + quote(name) + "; " +
                            suggest(name, {"date", "env:NAME", "rank", "pid", "host", "scratch"}));
        }
    }

    /// A token that differs from process to process.
    void add_own(std::string_view name, const std::string& value, std::string_view any_value) {
        if (type_ != CAIRN_OPTION_FILES) {
            setting_.refuse("{{" + std::string(name) +
                            "}} is refused here: all ranks share one store, so that any number of ranks can restart "
                            "from it. Remove the token");
        }
        path_.text += value;
        path_.pattern += any_value;
    }

    /// Each of these would silently name another place than the one that was meant.
    void check_for_slips() const {
        if (setting_.text().starts_with('$') || has_shell_variable(setting_.text())) {
            setting_.refuse("$NAME is not expanded here; write {{env:NAME}}");
        }
        const std::string& text = path_.text;
        if (text.starts_with(' ') || text.ends_with(' ') || text.find('\r') != std::string::npos) {
            setting_.refuse("the path has a space at one end, or a carriage return, perhaps from a variable");
        }
    }

    void check_url() const {
        if (type_ != CAIRN_OPTION_URI) setting_.refuse("this takes a local path, not a URL");
        const std::string_view after_scheme = std::string_view(path_.text).substr(path_.text.find("://") + 3);
        // Locations are printed in errors and logs.
        if (after_scheme.substr(0, after_scheme.find('/')).find('@') != std::string_view::npos) {
            setting_.refuse("a URL cannot hold a user name or password; use the plugin's options for those");
        }
    }

    void make_absolute() {
        if (path_.text.starts_with('/')) return;
        // Only leading dots are folded away. Further on, `..` may follow a link.
        std::filesystem::path folder = context_.folder;
        while (true) {
            const std::string first = path_.text.substr(0, path_.text.find('/'));
            if (path_.text.empty() || (!first.empty() && first != "." && first != "..")) break;
            if (first == "..") folder = folder.parent_path();
            path_.text.erase(0, first.size() + 1);
            path_.pattern.erase(0, first.size() + 1);
        }
        const std::string start = path_.text.empty() ? folder : folder / "";
        path_.text.insert(0, start);
        path_.pattern.insert(0, escape_for_glob(start));
    }

    const Setting& setting_;
    std::int32_t type_;
    const PathContext& context_;
    ResolvedPath path_;
    bool has_wildcards_ = false;
};

} // namespace

ResolvedPath resolve_path(const Setting& setting, std::int32_t type, const PathContext& context) {
    return Expander(setting, type, context).expand();
}

std::string expand_variables(const Setting& setting) {
    std::string_view rest = setting.scalar();
    std::string text;
    while (!rest.empty()) {
        const std::size_t name = rest.starts_with("{{") ? rest.find_first_not_of(' ', 2) : std::string_view::npos;
        if (name != std::string_view::npos && rest.substr(name).starts_with(variable_prefix)) {
            text += variable(setting, take_token(setting, rest).substr(variable_prefix.size()));
        } else {
            text += rest.front();
            rest.remove_prefix(1);
        }
    }
    return text;
}

} // namespace cairn::host
