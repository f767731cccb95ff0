#pragma once

// These functions put bytes in a file, which appears whole or not at all. A failure throws InputError.

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>

namespace miniapp::io {

/// A stream is a pipe, a device, or a file that this process was given to write to, as by `> log`. It cannot
/// be replaced, so it is written directly.
bool is_stream(const std::string& file);

/// The result is the absolute path that the file has or would have, after any symbolic links are followed.
std::filesystem::path resolve(const std::string& file, std::error_code& error);

/// A run calls this before any work, to learn whether it could write the file. An existing file is left
/// alone.
void check_writable(const std::string& file);

/// The contents go to a temporary file beside `file`, which is then renamed, so nobody sees a partial file.
/// An existing file keeps its permissions, and a symbolic link stays a link.
void replace_file(const std::string& file, std::string_view contents);

/// A Fill writes the file at this path, which exists and is empty. If it fails, it sets errno and returns
/// false.
using Fill = std::function<bool(const std::string& path)>;
/// This form is for contents that are too large for memory. A stream's pass through the temporary folder.
void replace_file(const std::string& file, const Fill& fill);

}  // namespace miniapp::io
