#pragma once

#include <memory>
#include <optional>
#include <set>
#include <string_view>

#include "core/require.hpp"
#include "io/array.hpp"

namespace miniapp::io {

/// The message of an ObjectError starts with the path of an object in the file.
class ObjectError : public InputError {
 public:
  using InputError::InputError;
};

class Handle;

/// In an expected shape, this value matches any extent.
constexpr std::int64_t any = -1;

/// A member of a group, or an attribute, holds one of these.
enum class Content { group, numbers, text, other };

/// A Group reads one HDF5 group of an input file, and converts numbers of any stored type. It throws
/// ObjectError for whatever is missing, or has the wrong type, shape or value.
class Group {
 public:
  /// The result is the root group of a miniapp input, whose format and version have been checked.
  static Group open_input(const std::string& file);
  /// This form takes the bytes of a whole file.
  static Group open_image(std::string_view bytes);

  const std::string& path() const { return m_path; }
  bool has(const std::string& name) const;
  std::vector<std::string> members() const;
  /// A member is unread if nothing has asked this object, or a copy of it, about that member.
  std::vector<std::string> unread_members() const;
  Content content(const std::string& name) const;
  Group group(const std::string& name) const;

  // These functions read datasets.
  /// `shape` reads none of the values.
  Shape shape(const std::string& name) const;
  Array array(const std::string& name, const Shape& shape) const;
  std::vector<int> integers(const std::string& name, const Shape& shape) const;
  /// The dataset may have any shape, and its values need not be finite.
  Array raw_array(const std::string& name) const;

  // These functions read attributes. An attribute is required unless the caller gives a fallback.
  std::vector<std::string> attributes() const;
  Content attribute_content(const std::string& name) const;
  /// The attribute may have any shape, and its values need not be finite.
  Array raw_attribute(const std::string& name) const;
  void allow_attributes(std::vector<std::string_view> names) const;
  bool has_attribute(const std::string& name) const;
  std::string string(const std::string& name) const;
  std::string choice(const std::string& name, const std::vector<std::string>& choices,
                     std::optional<std::string> fallback = {}) const;
  std::vector<double> numbers(const std::string& name, std::int64_t count) const;
  std::vector<std::int64_t> whole_numbers(const std::string& name, std::int64_t count, std::int64_t low,
                                          std::int64_t high) const;
  std::int64_t whole_number(const std::string& name, std::int64_t low, std::int64_t high,
                            std::optional<std::int64_t> fallback = {}) const;
  bool flag(const std::string& name, bool fallback) const { return whole_number(name, 0, 1, fallback) == 1; }

  template <class... Parts>
  void require(bool condition, const std::string& name, const Parts&... cause) const {
    if (!condition) throw ObjectError(text(path_of(name), ": ", cause...));
  }

 private:
  Group(std::shared_ptr<Handle> handle, std::string path)
      : m_handle(std::move(handle)), m_path(std::move(path)) {}

  static Group checked_root(Handle file);
  std::string path_of(const std::string& name) const {
    return (m_path == "/" ? m_path : m_path + "/") + name;
  }
  Handle open_attribute(const std::string& name) const;
  Handle open_member(const std::string& name) const;
  Handle open_dataset(const std::string& name) const;
  void check_shape(const std::string& name, const Shape& found, const Shape& wanted) const;
  void check_finite(const std::string& name, const std::vector<double>& values) const;
  void check_whole(const std::string& name, const std::vector<double>& values, std::int64_t low,
                   std::int64_t high) const;

  std::shared_ptr<Handle> m_handle;
  std::string m_path;
  std::shared_ptr<std::set<std::string>> m_asked = std::make_shared<std::set<std::string>>();
};

}  // namespace miniapp::io
