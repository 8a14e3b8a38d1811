#include "image.hpp"

#include "support/files.hpp"

namespace cairn::faults {

namespace fs = std::filesystem;

Image take_image(const fs::path& root) {
    Image image;
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(root)) {
        const std::string name = entry.path().lexically_relative(root).string();
        if (entry.is_directory()) image[name + '/'] = {};
        else image[name] = test::read_file(entry.path());
    }
    return image;
}

void lay_image(const fs::path& root, const Image& image) {
    for (const fs::directory_entry& entry : fs::directory_iterator(root)) fs::remove_all(entry.path());
    for (const auto& [name, bytes] : image) {
        if (name.ends_with('/')) fs::create_directory(root / name);
        else test::write_file(root / name, bytes);
    }
}

std::string describe(const Image& image) {
    std::string text;
    for (const auto& [name, bytes] : image) text += "\n  " + name + ' ' + std::to_string(bytes.size());
    return text;
}

} // namespace cairn::faults
