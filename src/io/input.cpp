#include "io/input.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <limits>

#include "io/hdf5_handle.hpp"

namespace miniapp::io {

namespace {

constexpr int newest_format_version = 1;
constexpr double most_elements = 0x1p33;

/// The innermost message on HDF5's error stack, which is the one that names the cause.
std::string hdf5_cause() {
  std::string cause = "unknown HDF5 error";
  const auto keep_first = [](unsigned depth, const H5E_error2_t* error, void* out) -> herr_t {
    if (depth == 0) *static_cast<std::string*>(out) = error->desc;
    return 0;
  };
  H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, keep_first, &cause);
  return cause.substr(0, cause.find('\n'));
}

std::string describe(const Shape& shape) {
  std::vector<std::string> extents;
  for (const auto extent : shape) extents.push_back(extent == any ? "n" : std::to_string(extent));
  return fmt::format("({})", fmt::join(extents, ", "));
}

/// Reads a dataset or an attribute as doubles.
template <class Read>
Array read_numbers(const Group& group, const std::string& name, const Handle& type, const Handle& space,
                   const Read& read) {
  const H5T_class_t kind = H5Tget_class(*type);
  group.require(kind == H5T_INTEGER || kind == H5T_FLOAT || kind == H5T_ENUM, name, "must hold real numbers");
  std::array<hsize_t, H5S_MAX_RANK> extents{};
  const int rank = H5Sget_simple_extent_dims(*space, extents.data(), nullptr);
  group.require(rank >= 0 && H5Sget_simple_extent_type(*space) != H5S_NULL, name, "holds no data");

  Array array{{extents.begin(), extents.begin() + rank}, {}};
  double count = 1;
  for (int a = 0; a < rank; ++a) count *= static_cast<double>(extents[a]);
  group.require(count <= most_elements, name, "declares ", count, " values, more than the limit of 2^33");
  array.values.resize(static_cast<std::size_t>(count));
  if (count > 0 && read(array.values.data()) < 0)
    group.require(false, name, "cannot be read: ", hdf5_cause());
  return array;
}

herr_t collect_name(const char* name, void* names) {
  static_cast<std::vector<std::string>*>(names)->emplace_back(name);
  return 0;
}

}  // namespace

Group Group::open_input(const std::string& file) {
  if (!std::ifstream(file)) throw InputError(fmt::format("cannot be opened: {}", std::strerror(errno)));
  miniapp::require(!std::filesystem::is_directory(file), "is a folder, not a file");
  const Handle access = quiet_file_access();
  auto handle = std::make_shared<Handle>(H5Fopen(file.c_str(), H5F_ACC_RDONLY, *access));
  if (!*handle) throw InputError("is not a whole HDF5 file: " + hdf5_cause());

  Group root(std::move(handle), "/");
  root.choice("format", {"miniapp"});
  const auto version = root.whole_number("format_version", 1, std::numeric_limits<int>::max());
  root.require(version <= newest_format_version, "format_version", "is ", version,
               ", newer than this program, which reads up to ", newest_format_version);
  return root;
}

bool Group::has(const std::string& name) const {
  const htri_t found = H5Lexists(**m_handle, name.c_str(), H5P_DEFAULT);
  if (found < 0) require(false, name, "cannot be looked up: ", hdf5_cause());
  return found > 0;
}

std::vector<std::string> Group::members() const {
  std::vector<std::string> names;
  const auto visit = [](hid_t, const char* name, const H5L_info_t*, void* out) {
    return collect_name(name, out);
  };
  if (H5Literate(**m_handle, H5_INDEX_NAME, H5_ITER_INC, nullptr, visit, &names) < 0) {
    require(false, "", "cannot be listed: ", hdf5_cause());
  }
  return names;
}

Group Group::group(const std::string& name) const {
  require(has(name), name, "this group is missing");
  auto handle = std::make_shared<Handle>(H5Gopen2(**m_handle, name.c_str(), H5P_DEFAULT));
  if (!*handle) require(false, name, "cannot be opened as a group: ", hdf5_cause());
  return {std::move(handle), path_of(name)};
}

Array Group::raw_array(const std::string& name) const {
  require(has(name), name, "this dataset is missing");
  const Handle dataset(H5Dopen2(**m_handle, name.c_str(), H5P_DEFAULT));
  if (!dataset) require(false, name, "cannot be opened as a dataset: ", hdf5_cause());
  return read_numbers(*this, name, Handle(H5Dget_type(*dataset)), Handle(H5Dget_space(*dataset)),
                      [&](double* values) {
                        return H5Dread(*dataset, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, values);
                      });
}

void Group::check_values(const std::string& name, const Array& array, const Shape& shape) const {
  const auto fits = [](std::int64_t wanted, std::int64_t found) { return wanted == any || wanted == found; };
  const bool scalar = shape.empty() && array.values.size() == 1;
  require(scalar || std::ranges::equal(shape, array.shape, fits), name, "has shape ", describe(array.shape),
          ", not ", describe(shape));
  const auto bad = std::ranges::find_if(array.values, [](double x) { return !std::isfinite(x); });
  if (bad != array.values.end())
    require(false, name, "value ", bad - array.values.begin(), " is ", *bad, ", not finite");
}

void Group::check_whole(const std::string& name, const std::vector<double>& values, std::int64_t low,
                        std::int64_t high) const {
  for (const double value : values) {
    if (value == std::floor(value) && value >= static_cast<double>(low) && value <= static_cast<double>(high))
      continue;
    require(false, name, fmt::format("{} is not a whole number from {} to {}", value, low, high));
  }
}

Array Group::array(const std::string& name, const Shape& shape) const {
  Array array = raw_array(name);
  if (array.shape == Shape{0} && shape.size() > 1) {  // an empty list, as NumPy stores []
    array.shape = shape;
    array.shape[0] = 0;
  }
  check_values(name, array, shape);
  return array;
}

std::vector<int> Group::integers(const std::string& name, const Shape& shape) const {
  const auto values = array(name, shape).values;
  check_whole(name, values, std::numeric_limits<int>::min(), std::numeric_limits<int>::max());
  return {values.begin(), values.end()};
}

void Group::allow_attributes(std::vector<std::string_view> names) const {
  std::vector<std::string> present;
  const auto visit = [](hid_t, const char* name, const H5A_info_t*, void* out) {
    return collect_name(name, out);
  };
  H5Aiterate2(**m_handle, H5_INDEX_NAME, H5_ITER_INC, nullptr, visit, &present);
  names.emplace_back("description");
  for (const auto& name : present) {
    require(std::ranges::count(names, name) > 0, name,
            fmt::format("unknown attribute; these are known: {}", fmt::join(names, ", ")));
  }
}

bool Group::has_attribute(const std::string& name) const { return H5Aexists(**m_handle, name.c_str()) > 0; }

Handle Group::open_attribute(const std::string& name) const {
  require(has_attribute(name), name, "this attribute is missing");
  Handle attribute(H5Aopen(**m_handle, name.c_str(), H5P_DEFAULT));
  if (!attribute) require(false, name, "cannot be opened: ", hdf5_cause());
  return attribute;
}

std::string Group::string(const std::string& name) const {
  const Handle attribute = open_attribute(name);
  const Handle type(H5Aget_type(*attribute));
  require(H5Tget_class(*type) == H5T_STRING &&
              H5Sget_simple_extent_npoints(*Handle(H5Aget_space(*attribute))) == 1,
          name, "must be one string");
  std::string value(H5Tget_size(*type), '\0');
  char* allocated = nullptr;
  const bool variable = H5Tis_variable_str(*type) > 0;
  if (H5Aread(*attribute, *type, variable ? static_cast<void*>(&allocated) : value.data()) < 0) {
    require(false, name, "cannot be read: ", hdf5_cause());
  }
  if (allocated != nullptr) value = allocated;
  H5free_memory(allocated);
  return value.substr(0, value.find_last_not_of(std::string_view(" \0", 2)) + 1);
}

std::string Group::choice(const std::string& name, const std::vector<std::string>& choices,
                          std::optional<std::string> fallback) const {
  if (fallback && !has_attribute(name)) return *std::move(fallback);
  std::string value = string(name);
  require(std::ranges::count(choices, value) > 0, name,
          fmt::format("is \"{:.60}\", not one of: {}", value, fmt::join(choices, ", ")));
  return value;
}

std::vector<double> Group::numbers(const std::string& name, std::int64_t count) const {
  const Handle attribute = open_attribute(name);
  Array array = read_numbers(*this, name, Handle(H5Aget_type(*attribute)), Handle(H5Aget_space(*attribute)),
                             [&](double* values) { return H5Aread(*attribute, H5T_NATIVE_DOUBLE, values); });
  check_values(name, array, count == 1 ? Shape{} : Shape{count});
  return std::move(array.values);
}

std::vector<std::int64_t> Group::whole_numbers(const std::string& name, std::int64_t count, std::int64_t low,
                                               std::int64_t high) const {
  const auto values = numbers(name, count);
  check_whole(name, values, low, high);
  return {values.begin(), values.end()};
}

std::int64_t Group::whole_number(const std::string& name, std::int64_t low, std::int64_t high,
                                 std::optional<std::int64_t> fallback) const {
  return fallback && !has_attribute(name) ? *fallback : whole_numbers(name, 1, low, high).front();
}

}  // namespace miniapp::io
