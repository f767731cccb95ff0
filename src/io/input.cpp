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
/// A dataset with more values than this must really be in the file, compressed by no more than deflate can.
constexpr double most_unstored_elements = 0x1p20;
constexpr double most_compression = 2000;
constexpr std::size_t longest_string = 1U << 20U;

/// The innermost message on HDF5's error stack is the one that names the cause.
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

double count_of(const Shape& shape) {
  double count = 1;
  for (const auto extent : shape) count *= static_cast<double>(extent);
  return count;
}

Content content_of(const Handle& type) {
  const H5T_class_t kind = H5Tget_class(*type);
  if (kind == H5T_INTEGER || kind == H5T_FLOAT || kind == H5T_ENUM) return Content::numbers;
  return kind == H5T_STRING ? Content::text : Content::other;
}

/// `type` and `space` belong to a dataset or an attribute, which must hold numbers.
Shape shape_of(const Group& group, const std::string& name, const Handle& type, const Handle& space) {
  group.require(content_of(type) == Content::numbers, name, "must hold real numbers");
  std::array<hsize_t, H5S_MAX_RANK> extents{};
  const int rank = H5Sget_simple_extent_dims(*space, extents.data(), nullptr);
  group.require(rank >= 0 && H5Sget_simple_extent_type(*space) != H5S_NULL, name, "holds no data");
  double count = 1;
  for (int a = 0; a < rank; ++a) count *= static_cast<double>(std::max<hsize_t>(extents[a], 1));
  group.require(count <= most_elements, name, "declares ", count, " values, more than the limit of 2^33");
  return {extents.begin(), extents.begin() + rank};
}

/// A dataset is refused if it cannot be unpacked, or if it would unpack to far more than the file holds.
void check_storage(const Group& group, const std::string& name, const Handle& dataset, double count) {
  const Handle creation(H5Dget_create_plist(*dataset));
  for (int n = 0; n < H5Pget_nfilters(*creation); ++n) {
    constexpr std::size_t filter_name_bytes = 64;
    std::array<char, filter_name_bytes> filter{};
    const H5Z_filter_t id =
        H5Pget_filter2(*creation, n, nullptr, nullptr, nullptr, filter.size(), filter.data(), nullptr);
    group.require(H5Zfilter_avail(id) > 0, name, "needs the filter ", filter.data(), " (", id,
                  "), which this HDF5 lacks; save it with gzip or none");
  }
  if (std::array<hsize_t, H5S_MAX_RANK> chunk{}; count > 0 && H5Pget_layout(*creation) == H5D_CHUNKED) {
    const int rank = H5Pget_chunk(*creation, H5S_MAX_RANK, chunk.data());
    count = std::max(count, count_of({chunk.begin(), chunk.begin() + std::max(rank, 0)}));
  }
  const auto stored = static_cast<double>(H5Dget_storage_size(*dataset));
  const auto size = static_cast<double>(H5Tget_size(*Handle(H5Dget_type(*dataset))));
  hsize_t file_size = 0;
  H5Fget_filesize(*Handle(H5Iget_file_id(*dataset)), &file_size);
  group.require(count <= most_unstored_elements ||
                    count * size <= most_compression * std::min(stored, static_cast<double>(file_size)),
                name, "declares ", count, " values, but the file stores only ",
                std::min(stored, static_cast<double>(file_size)), " bytes of them");
}

template <class Read>
Array read_numbers(const Group& group, const std::string& name, const Shape& shape, const Read& read) {
  Array array{shape, std::vector<double>(static_cast<std::size_t>(count_of(shape)))};
  if (!array.values.empty() && read(array.values.data()) < 0)
    group.require(false, name, "cannot be read: ", hdf5_cause());
  return array;
}

/// These access properties refuse a link to another file, even by way of a soft link, and then set `stopped`.
Handle without_external_links(bool& stopped) {
  Handle access(H5Pcreate(H5P_LINK_ACCESS));
  const auto refuse = [](const char*, const char*, const char*, const char*, unsigned*, hid_t,
                         void* flag) -> herr_t {
    *static_cast<bool*>(flag) = true;
    return -1;
  };
  H5Pset_elink_cb(*access, refuse, &stopped);
  return access;
}

herr_t collect_name(const char* name, void* names) {
  static_cast<std::vector<std::string>*>(names)->emplace_back(name);
  return 0;
}

}  // namespace

Group Group::open_input(const std::string& file) {
  std::error_code unknown;
  miniapp::require(!std::filesystem::is_directory(file, unknown), "is a folder, not a file");
  miniapp::require(!std::filesystem::is_other(file, unknown), "is a pipe or a device, not a file");
  if (!std::ifstream(file)) throw InputError(fmt::format("cannot be opened: {}", std::strerror(errno)));
  const Handle access = quiet_file_access();
  return checked_root(Handle(H5Fopen(file.c_str(), H5F_ACC_RDONLY, *access)));
}

Group Group::open_image(std::string_view bytes) {
  const Handle access = quiet_file_access();
  H5Pset_fapl_core(*access, bytes.size(), false);
  H5Pset_file_image(*access, std::string(bytes).data(), bytes.size());
  return checked_root(Handle(H5Fopen("/miniapp input/", H5F_ACC_RDONLY, *access)));
}

Group Group::checked_root(Handle file) {
  if (!file) throw InputError("is not a whole HDF5 file: " + hdf5_cause());
  Group root(std::make_shared<Handle>(std::move(file)), "/");
  root.choice("format", {"miniapp"});
  const auto version = root.whole_number("format_version", 1, std::numeric_limits<int>::max());
  root.require(version <= newest_format_version, "format_version", "is ", version,
               ", newer than this program, which reads up to ", newest_format_version);
  return root;
}

bool Group::has(const std::string& name) const {
  m_asked->insert(name);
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

std::vector<std::string> Group::unread_members() const {
  std::vector<std::string> names = members();
  std::erase_if(names, [&](const std::string& name) { return m_asked->contains(name); });
  return names;
}

Handle Group::open_member(const std::string& name) const {
  bool stopped = false;
  const Handle access = without_external_links(stopped);
  Handle member(H5Oopen(**m_handle, name.c_str(), *access));
  if (!member)
    require(
        false, name,
        stopped ? "is a link to another file, which is not followed" : "cannot be opened: " + hdf5_cause());
  return member;
}

Content Group::content(const std::string& name) const {
  const Handle member = open_member(name);
  if (H5Iget_type(*member) == H5I_GROUP) return Content::group;
  return H5Iget_type(*member) == H5I_DATASET ? content_of(Handle(H5Dget_type(*member))) : Content::other;
}

Group Group::group(const std::string& name) const {
  require(has(name), name, "this group is missing");
  auto handle = std::make_shared<Handle>(open_member(name));
  require(H5Iget_type(**handle) == H5I_GROUP, name, "is not a group");
  return {std::move(handle), path_of(name)};
}

Handle Group::open_dataset(const std::string& name) const {
  require(has(name), name, "this dataset is missing");
  Handle dataset = open_member(name);
  require(H5Iget_type(*dataset) == H5I_DATASET, name, "is not a dataset");
  // The layout is checked first, because even asking a virtual dataset for its shape opens its sources.
  const Handle creation(H5Dget_create_plist(*dataset));
  require(H5Pget_layout(*creation) != H5D_VIRTUAL, name,
          "is a virtual dataset, whose sources are not followed");
  require(H5Pget_external_count(*creation) == 0, name, "is stored in another file, which is not followed");
  return dataset;
}

Shape Group::shape(const std::string& name) const {
  const Handle dataset = open_dataset(name);
  return shape_of(*this, name, Handle(H5Dget_type(*dataset)), Handle(H5Dget_space(*dataset)));
}

Array Group::raw_array(const std::string& name) const {
  const Shape found = shape(name);
  const Handle dataset = open_dataset(name);
  check_storage(*this, name, dataset, count_of(found));
  return read_numbers(*this, name, found, [&](double* values) {
    return H5Dread(*dataset, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, values);
  });
}

void Group::check_shape(const std::string& name, const Shape& found, const Shape& wanted) const {
  const auto fits = [](std::int64_t want, std::int64_t have) { return want == any || want == have; };
  require((wanted.empty() && count_of(found) == 1) || std::ranges::equal(wanted, found, fits), name,
          "has shape ", describe(found), ", not ", describe(wanted));
}

void Group::check_finite(const std::string& name, const std::vector<double>& values) const {
  const auto bad = std::ranges::find_if(values, [](double x) { return !std::isfinite(x); });
  if (bad != values.end()) require(false, name, "value ", bad - values.begin(), " is ", *bad, ", not finite");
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
  Shape found = this->shape(name);
  if (found == Shape{0} && shape.size() > 1) {  // NumPy stores an empty list with this shape.
    found = shape;
    std::ranges::replace(found, any, 0);
    found[0] = 0;
  }
  check_shape(name, found, shape);
  Array array{found, raw_array(name).values};
  check_finite(name, array.values);
  return array;
}

std::vector<int> Group::integers(const std::string& name, const Shape& shape) const {
  const auto values = array(name, shape).values;
  check_whole(name, values, std::numeric_limits<int>::min(), std::numeric_limits<int>::max());
  return {values.begin(), values.end()};
}

std::vector<std::string> Group::attributes() const {
  std::vector<std::string> names;
  const auto visit = [](hid_t, const char* name, const H5A_info_t*, void* out) {
    return collect_name(name, out);
  };
  if (H5Aiterate2(**m_handle, H5_INDEX_NAME, H5_ITER_INC, nullptr, visit, &names) < 0)
    require(false, "", "its attributes cannot be listed: ", hdf5_cause());
  return names;
}

Content Group::attribute_content(const std::string& name) const {
  return content_of(Handle(H5Aget_type(*open_attribute(name))));
}

Array Group::raw_attribute(const std::string& name) const {
  const Handle attribute = open_attribute(name);
  const Shape found =
      shape_of(*this, name, Handle(H5Aget_type(*attribute)), Handle(H5Aget_space(*attribute)));
  require(count_of(found) <= most_unstored_elements, name, "an attribute may have at most 2^20 values");
  return read_numbers(*this, name, found,
                      [&](double* values) { return H5Aread(*attribute, H5T_NATIVE_DOUBLE, values); });
}

void Group::allow_attributes(std::vector<std::string_view> names) const {
  names.emplace_back("description");
  for (const auto& name : attributes()) {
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
  require(H5Tget_size(*type) <= longest_string, name, "a string may have at most 2^20 bytes");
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
  Array array = raw_attribute(name);
  check_shape(name, array.shape, count == 1 ? Shape{} : Shape{count});
  check_finite(name, array.values);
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
