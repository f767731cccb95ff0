#include "io/tuning_cache.hpp"

#include <nlohmann/json.hpp>

#include <filesystem>
#include <fstream>

#include "core/require.hpp"
#include "io/file_kind.hpp"
#include "io/replace_file.hpp"

namespace miniapp::io {

namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;

constexpr const char* format = "miniapp-tuning";
constexpr int format_version = 1;
constexpr std::size_t most_entries = 1000;
constexpr std::uintmax_t most_bytes = 1U << 24U;

struct Entry {
  std::string setting;
  std::string key;
  TuningChoice choice;
};

/// The oldest entry comes first. The function throws if the file exists but is not a cache.
std::vector<Entry> read_entries(const std::string& file) {
  std::error_code unknown;
  if (!fs::exists(file, unknown) || fs::file_size(file, unknown) == 0) return {};
  require(fs::is_regular_file(file) && fs::file_size(file) <= most_bytes, "not a small file");
  const Json json = Json::parse(std::ifstream(file));
  require(json.at("format") == format && json.at("format_version") == format_version, "another format");
  std::vector<Entry> entries;
  for (const Json& entry : json.at("entries")) {
    entries.push_back({entry.at("setting").get<std::string>(),
                       entry.at("key").get<std::string>(),
                       {entry.at("changed").get<std::map<std::string, int>>(),
                        entry.at("budget").get<double>(), entry.at("complete").get<bool>()}});
  }
  return entries;
}

std::vector<Entry> read_or_warn(const std::string& file, const TuningCache::Warn& warn) {
  try {
    return read_entries(file);
  } catch (const std::exception&) {
    warn(file + " is damaged or is not a tuning cache, so tuning starts afresh");
    return {};
  }
}

}  // namespace

std::optional<TuningChoice> TuningCache::load(const std::string& key) const {
  for (const Entry& entry : read_or_warn(m_file, m_warn)) {
    if (entry.setting == m_setting && entry.key == key) return entry.choice;
  }
  return std::nullopt;
}

void TuningCache::store(const std::string& key, const TuningChoice& choice) const {
  // Two processes that do this at the same moment may lose an entry, which is then tuned again.
  std::vector<Entry> entries = read_or_warn(m_file, m_warn);
  std::erase_if(entries, [&](const Entry& entry) { return entry.setting == m_setting && entry.key == key; });
  entries.push_back({m_setting, key, choice});
  if (entries.size() > most_entries) entries.erase(entries.begin(), entries.end() - most_entries);

  Json json{{"format", format}, {"format_version", format_version}};
  for (const Entry& entry : entries) {
    json["entries"].push_back({{"setting", entry.setting},
                               {"key", entry.key},
                               {"changed", entry.choice.changed},
                               {"budget", entry.choice.budget},
                               {"complete", entry.choice.complete}});
  }
  try {
    std::error_code reported_below;
    require(!is_stream(m_file), m_file, ": is a pipe, a device or a redirected stream, not a file");
    require_replaceable(m_file, FileKind::tuning_cache);
    fs::create_directories(fs::path(m_file).parent_path(), reported_below);
    replace_file(m_file, json.dump(1, ' ', false, Json::error_handler_t::replace) + "\n");
  } catch (const std::exception& error) {
    m_warn(text("the tuning cache was not saved: ", error.what()));
  }
}

}  // namespace miniapp::io
