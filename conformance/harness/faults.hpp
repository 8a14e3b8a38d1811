// Ways to make local storage misbehave. Those that change the process last until it ends.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>

namespace cairn::conformance {

std::string read_file(const std::filesystem::path& file);
void write_file(const std::filesystem::path& file, const std::string& bytes);

/// Inverts the lowest bit of one byte. A second call puts it back.
void flip_byte(const std::filesystem::path& file, std::uint64_t offset);

/// Makes every write past `size` bytes of a file fail, as on a full disk.
void limit_file_size(std::uint64_t size);

/// Makes every way of syncing a file fail with EIO. Skips the check where that cannot be done.
void fail_every_sync();

/// Makes file permissions apply to this thread and those that it starts, even under root.
void obey_permissions();

} // namespace cairn::conformance
