#include "io/replace_file.hpp"

#include <unistd.h>

#include <cstring>
#include <filesystem>
#include <fstream>

#include "core/require.hpp"
#include "io/output.hpp"

namespace miniapp::io {

namespace fs = std::filesystem;

namespace {

/// A pipe or a device, such as /dev/stdout, cannot be replaced and is written directly.
bool is_stream(const std::string& file) {
  std::error_code unknown;
  return fs::is_other(file, unknown);
}

/// Where the contents go, through any symbolic link, and where they are written first.
std::pair<fs::path, fs::path> target_and_draft(const std::string& file) {
  if (is_stream(file)) return {file, file};
  std::error_code error;
  const fs::path target = fs::weakly_canonical(file, error);
  require(!error, file, ": cannot be written: ", error.message());
  require(!fs::is_directory(target), file, ": is a folder, not a file");
  return {target, text(target.string(), ".", getpid(), ".part")};
}

void write(const std::string& file, const fs::path& draft, std::string_view contents) {
  std::ofstream out(draft, std::ios::binary);
  out << contents;
  out.close();
  if (out) return;
  const std::string cause = std::strerror(errno);
  std::error_code ignored;
  if (!is_stream(file)) fs::remove(draft, ignored);
  throw InputError(file + ": cannot be written: " + cause);
}

}  // namespace

void check_writable(const std::string& file) {
  if (is_stream(file)) return;
  const fs::path draft = target_and_draft(file).second;
  write(file, draft, "");
  fs::remove(draft);
}

void replace_file(const std::string& file, std::string_view contents) {
  const auto [target, draft] = target_and_draft(file);
  write(file, draft, contents);
  std::error_code error;
  if (draft != target) fs::rename(draft, target, error);
  require(!error, file, ": cannot be written: ", error.message());
}

}  // namespace miniapp::io
