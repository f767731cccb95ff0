#pragma once

#include <string>
#include <string_view>

namespace miniapp::io {

/// The contents go to a temporary file beside `file`, which is then renamed, so nobody sees a partial file.
void replace_file(const std::string& file, std::string_view contents);

}  // namespace miniapp::io
