// Linked in place of test/tools/image.cpp, so that the damage sweep works on the objects of a Site's `s3` store.
#include "s3/bucket.hpp"
#include "test/tools/image.hpp"

namespace cairn::faults {

namespace {

s3::Bucket bucket_of(const std::filesystem::path& root) {
    return s3::Bucket({"s3://cairn/" + root.parent_path().filename().string()});
}

} // namespace

Image take_image(const std::filesystem::path& root) {
    const s3::Bucket bucket = bucket_of(root);
    Image image;
    for (const s3::Object& object : bucket.list()) {
        std::string& bytes = image[object.name] = std::string(object.size, '\0');
        if (!bytes.empty()) bucket.get(object.name, 0, bytes, s3::Retry::until_timeout);
    }
    return image;
}

void lay_image(const std::filesystem::path& root, const Image& image) {
    const s3::Bucket bucket = bucket_of(root);
    for (const s3::Object& object : bucket.list()) {
        if (!image.contains(object.name)) bucket.remove(object.name);
    }
    for (const auto& [name, bytes] : image) bucket.put(name, bytes);
}

} // namespace cairn::faults
