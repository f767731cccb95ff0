#include "io/problem_hash.hpp"

#include <fmt/format.h>
#include <zlib.h>

#include <algorithm>
#include <bit>
#include <fstream>

namespace miniapp::io {

namespace {

static_assert(std::endian::native == std::endian::little, "the hash is defined on little-endian numbers");

/// Links can make a group hold itself, so the traversal needs a limit.
constexpr int most_members = 1000;

std::vector<std::string> sorted(std::vector<std::string> names) {
  std::ranges::sort(names);
  return names;
}

class Hash {
 public:
  explicit Hash(const Group& workload) : m_workload(workload) { add_group(workload, ""); }
  std::string digits() const { return fmt::format("{:08x}", m_crc); }

 private:
  void add_bytes(const void* bytes, std::size_t count) {
    if (count > 0) m_crc = crc32_z(m_crc, static_cast<const Bytef*>(bytes), count);
  }
  void add(const std::string& string) { add_bytes(string.c_str(), string.size() + 1); }
  void add(const Array& array) { add_bytes(array.values.data(), array.values.size() * sizeof(double)); }

  void add_group(const Group& group, const std::string& prefix) {
    for (const std::string& name : sorted(group.attributes())) {
      if (name == "description" || name == "source" || name == "replicate") continue;
      add(text(prefix, "@", name));
      group.attribute_content(name) == Content::text ? add(group.string(name))
                                                     : add(group.raw_attribute(name));
    }
    for (const std::string& name : sorted(group.members())) {
      if (name == "expected") continue;
      m_workload.require(++m_members <= most_members, "", "holds more than ", most_members,
                         " groups and datasets, or a link to itself");
      const Content content = group.content(name);
      if (content == Content::group) add_group(group.group(name), prefix + name + "/");
      if (content != Content::numbers) continue;
      add(prefix + name);
      add(group.raw_array(name));
    }
  }

  const Group& m_workload;
  uLong m_crc = 0;
  int m_members = 0;
};

}  // namespace

std::string problem_hash(const Group& workload) { return Hash(workload).digits(); }

std::string file_hash(const std::string& path) {
  constexpr std::size_t at_a_time = 1 << 20;
  std::vector<char> bytes(at_a_time);
  uLong crc = 0;
  for (std::ifstream file(path, std::ios::binary); file.read(bytes.data(), at_a_time).gcount() > 0;)
    crc = crc32_z(crc, reinterpret_cast<const Bytef*>(bytes.data()), file.gcount());
  return fmt::format("{:08x}", crc);
}

}  // namespace miniapp::io
