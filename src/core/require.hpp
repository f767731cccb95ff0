#pragma once

#include <sstream>
#include <string>

#include "miniapp/error.hpp"

namespace miniapp {

/// `text` prints its arguments one after another. (fmt stays out of the files that a device compiler reads.)
template <class... Parts>
std::string text(const Parts&... parts) {
  std::ostringstream out;
  (out << ... << parts);
  return out.str();
}

/// `require` throws InputError with the given message unless the condition holds.
template <class... Parts>
void require(bool condition, const Parts&... message) {
  if (!condition) throw InputError(text(message...));
}

}  // namespace miniapp
