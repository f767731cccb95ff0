#include "io/replace_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstring>
#include <fstream>
#include <optional>
#include <random>

#include "core/require.hpp"

namespace miniapp::io {

namespace fs = std::filesystem;

namespace {

void check(bool succeeded, const std::string& file) {
  if (succeeded) return;
  const std::string cause = std::strerror(errno);
  throw InputError(file + ": cannot be written: " + cause);
}

/// The result is a descriptor by which this process already writes to that ordinary file.
std::optional<int> descriptor_of(const std::string& file) {
  std::error_code unknown;
  if (!fs::is_regular_file(file, unknown)) return std::nullopt;
  for (const fs::path& entry : fs::directory_iterator("/proc/self/fd", unknown)) {
    const int descriptor = std::stoi(entry.filename());
    if (fs::equivalent(entry, file, unknown) && (fcntl(descriptor, F_GETFL) & O_ACCMODE) != O_RDONLY)
      return descriptor;
  }
  return std::nullopt;
}

/// The descriptor is one that was just opened for `file`, or -1 if that failed.
void write_and_close(int descriptor, std::string_view contents, const std::string& file) {
  std::FILE* const out = descriptor < 0 ? nullptr : fdopen(descriptor, "w");
  check(out != nullptr, file);
  const bool written = std::fwrite(contents.data(), 1, contents.size(), out) == contents.size();
  check(std::fclose(out) == 0 && written, file);
}

/// A Draft is a temporary file beside its target. It is removed unless it takes the target's place.
class Draft {
 public:
  explicit Draft(const std::string& file) : m_file(file) {
    std::error_code error;
    m_target = resolve(file, error);
    require(!error, file, ": cannot be written: ", error.message());
    require(!fs::is_directory(m_target, error), file, ": is a folder, not a file");
    // The suffix is random, because two nodes that share the file system may have the same process number.
    m_path = text(m_target.string(), ".", std::random_device()(), ".part");
  }
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;
  ~Draft() { unlink(m_path.c_str()); }

  const fs::path& path() const { return m_path; }

  /// A `fill` may write the file in the place of any contents.
  void write(std::string_view contents, const Fill& fill = {}) const {
    struct stat old{};
    const bool replaces = stat(m_target.c_str(), &old) == 0;
    // The draft of an existing file is private until it has that file's owner and permissions.
    const int descriptor =
        open(m_path.c_str(), O_WRONLY | O_CREAT | O_EXCL, replaces ? S_IRUSR | S_IWUSR : DEFFILEMODE);
    if (fill && descriptor >= 0 && !fill(m_path)) {
      close(descriptor);
      check(false, m_file);
    }
    if (replaces && descriptor >= 0) {
      constexpr auto same_owner = static_cast<uid_t>(-1);  // Only root can give a file away.
      const bool has_group =
          fchown(descriptor, old.st_uid, old.st_gid) == 0 || fchown(descriptor, same_owner, old.st_gid) == 0;
      const mode_t others = old.st_mode & S_IRWXO;
      constexpr int bits_per_class = 3;  // Another group gets only what the old file gave to everyone.
      fchmod(descriptor, (old.st_mode & S_IRWXU) |
                             (has_group ? old.st_mode & S_IRWXG : others << bits_per_class) | others);
    }
    write_and_close(descriptor, contents, m_file);
  }

  void replace_target() const { check(std::rename(m_path.c_str(), m_target.c_str()) == 0, m_file); }

 private:
  std::string m_file;
  fs::path m_target, m_path;
};

/// A file that was opened afresh would be written from its start, over what has been printed there.
int open_stream(const std::string& file) {
  const auto descriptor = descriptor_of(file);
  return descriptor ? dup(*descriptor) : open(file.c_str(), O_WRONLY);
}

}  // namespace

bool is_stream(const std::string& file) {
  std::error_code unknown;
  return fs::is_other(file, unknown) || descriptor_of(file);
}

fs::path resolve(const std::string& file, std::error_code& error) {
  fs::path path = fs::weakly_canonical(fs::absolute(file), error);
  // That stops at a link whose target has yet to be made.
  constexpr int most_links = 40;  // Linux has the same limit.
  std::error_code absent;
  for (int links = 0; !error && fs::is_symlink(path, absent); ++links) {
    path = fs::weakly_canonical(path.parent_path() / fs::read_symlink(path, absent), error);
    if (links == most_links) error = std::make_error_code(std::errc::too_many_symbolic_link_levels);
  }
  return path;
}

void check_writable(const std::string& file) {
  if (!is_stream(file)) Draft(file).write("\n");  // An empty file would fit on a full disk.
}

void replace_file(const std::string& file, std::string_view contents) {
  if (is_stream(file)) return write_and_close(open_stream(file), contents, file);
  const Draft draft(file);
  draft.write(contents);
  draft.replace_target();
}

void replace_file(const std::string& file, const Fill& fill) {
  const bool stream = is_stream(file);
  const Draft draft(stream ? (fs::temp_directory_path() / "miniapp").string() : file);
  draft.write("", fill);
  if (!stream) return draft.replace_target();

  const int descriptor = open_stream(file);
  check(descriptor >= 0, file);
  constexpr int piece_bytes = 1 << 20;
  std::string piece(piece_bytes, '\0');
  for (std::ifstream in(draft.path()); in.read(piece.data(), piece_bytes).gcount() > 0;)
    write_and_close(dup(descriptor), std::string_view(piece).substr(0, in.gcount()), file);
  close(descriptor);
}

}  // namespace miniapp::io
