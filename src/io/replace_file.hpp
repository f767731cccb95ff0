#pragma once

#include <string>
#include <string_view>

namespace miniapp::io {

/// Writes beside the file and then renames, so that nobody ever sees part of it.
void replace_file(const std::string& file, std::string_view contents);

}  // namespace miniapp::io
