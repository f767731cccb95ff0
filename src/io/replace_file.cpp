#include "io/replace_file.hpp"

#include <cstring>
#include <filesystem>
#include <fstream>
#include <random>

#include "core/require.hpp"
#include "io/output.hpp"

namespace miniapp::io {

namespace fs = std::filesystem;

namespace {

/// The target is the file itself, after any symbolic link is followed. The contents go to the temporary
/// first.
std::pair<fs::path, fs::path> target_and_temporary(const std::string& file) {
  if (is_stream(file)) return {file, file};
  std::error_code error;
  const fs::path target = fs::weakly_canonical(file, error);
  require(!error, file, ": cannot be written: ", error.message());
  require(!fs::is_directory(target), file, ": is a folder, not a file");
  // The suffix is random, because two nodes that share the file system may have the same process number.
  return {target, text(target.string(), ".", std::random_device()(), ".part")};
}

void write(const std::string& file, const fs::path& temporary, std::string_view contents) {
  std::ofstream out(temporary, std::ios::binary);
  out << contents;
  out.close();
  if (out) return;
  const std::string cause = std::strerror(errno);
  std::error_code ignored;
  if (!is_stream(file)) fs::remove(temporary, ignored);
  throw InputError(file + ": cannot be written: " + cause);
}

}  // namespace

bool is_stream(const std::string& file) {
  std::error_code unknown;
  return fs::is_other(file, unknown);
}

void check_writable(const std::string& file) {
  if (is_stream(file)) return;
  const fs::path temporary = target_and_temporary(file).second;
  write(file, temporary, "\n");  // An empty file would fit on a full disk.
  fs::remove(temporary);
}

void replace_file(const std::string& file, std::string_view contents) {
  const auto [target, temporary] = target_and_temporary(file);
  write(file, temporary, contents);
  std::error_code error;
  if (temporary != target) fs::rename(temporary, target, error);
  if (std::error_code ignored; error) fs::remove(temporary, ignored);
  require(!error, file, ": cannot be written: ", error.message());
}

}  // namespace miniapp::io
