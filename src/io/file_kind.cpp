#include "io/file_kind.hpp"

#include <nlohmann/json.hpp>

#include <cstring>
#include <fstream>

#include "core/require.hpp"
#include "io/hdf5_handle.hpp"
#include "io/replace_file.hpp"

namespace miniapp::io {

namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;

std::string beginning_of(const std::string& file) {
  constexpr std::size_t most_bytes = 1024;
  std::string beginning(most_bytes, '\0');
  beginning.resize(std::ifstream(file).read(beginning.data(), most_bytes).gcount());
  return beginning;
}

/// The result has only the outermost members, so a large file takes little memory. It has none unless the
/// file is a JSON object.
Json outline_of(const std::string& file) {
  const auto is_outermost = [](int depth, Json::parse_event_t, const Json&) { return depth <= 1; };
  if (!beginning_of(file).starts_with('{')) return Json::object();
  const Json json = Json::parse(std::ifstream(file), is_outermost, false);
  return json.is_object() ? json : Json::object();
}

bool is_report(const std::string& file) {
  const Json json = outline_of(file);
  return json.contains("format_version") && json.contains("machine") && json.contains("workloads");
}

bool is_results(const std::string& file) {
  const Handle access = quiet_file_access();
  const Handle root(H5Fopen(file.c_str(), H5F_ACC_RDONLY, *access));
  const Handle format(H5Aopen(*root, "format", H5P_DEFAULT));
  const Handle type(H5Aget_type(*format));
  char* letters = nullptr;
  if (H5Tis_variable_str(*type) <= 0 || H5Sget_simple_extent_npoints(*Handle(H5Aget_space(*format))) != 1 ||
      H5Aread(*format, *type, static_cast<void*>(&letters)) < 0)
    return false;
  const bool matches = letters != nullptr && std::string_view(letters) == "miniapp-results";
  H5free_memory(letters);
  return matches;
}

/// Other XYZ files, such as the structure that the input was made from, name no workload.
bool is_trajectory(const std::string& file) {
  std::istringstream lines(beginning_of(file));
  std::string comment;
  std::size_t atoms = 0;
  std::getline(lines >> atoms >> std::ws, comment);
  return comment.starts_with("Lattice=") && comment.find(" workload=\"") != std::string::npos;
}

/// A cache names its format last, so one that was cut short is known by its first keys.
bool is_tuning_cache(const std::string& file) {
  std::string beginning = beginning_of(file);
  std::erase_if(beginning, [](unsigned char letter) { return std::isspace(letter) != 0; });
  const Json json = outline_of(file);
  return json.empty() ? beginning.starts_with(R"({"entries":[{"budget":)")
                      : json.value("format", Json()) == "miniapp-tuning";
}

}  // namespace

void require_replaceable(const std::string& file, FileKind kind) {
  std::error_code unknown;
  if (!fs::is_regular_file(file, unknown) || fs::is_empty(file, unknown) || is_stream(file)) return;
  if (!std::ifstream(file))
    throw InputError(text(file, ": cannot be read, so it is not replaced: ", std::strerror(errno)));
  const auto expect = [&](bool is_that, const char* what) {
    require(is_that, file, ": is not ", what,
            " of miniapp's, so it is not replaced; remove it or name another file");
  };
  switch (kind) {
    case FileKind::report: return expect(is_report(file), "a report");
    case FileKind::results: return expect(is_results(file), "a results file");
    case FileKind::trajectory: return expect(is_trajectory(file), "a trajectory");
    case FileKind::tuning_cache: return expect(is_tuning_cache(file), "a tuning cache");
  }
}

}  // namespace miniapp::io
