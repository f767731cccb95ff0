#pragma once

#include <unistd.h>

#include <filesystem>
#include <map>
#include <stdexcept>

#include "core/require.hpp"
#include "io/array.hpp"
#include "io/hdf5_handle.hpp"

namespace miniapp::test {

/// A test describes a workload's group with this. A name may be a path into a subgroup.
struct Contents {
  std::map<std::string, std::string> texts;
  std::map<std::string, std::vector<double>> attributes;
  io::Arrays datasets = {};
};

/// This temporary input has the one workload `job`.
class InputFile {
 public:
  explicit InputFile(const Contents& contents)
      : m_path(std::filesystem::temp_directory_path() / text("miniapp-test-", getpid(), ".h5")) {
    const io::Handle file(H5Fcreate(m_path.c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, *io::quiet_file_access()));
    const io::Handle with_parents(H5Pcreate(H5P_LINK_CREATE));
    check(H5Pset_create_intermediate_group(*with_parents, 1));
    const io::Handle job(H5Gcreate2(*file, "workloads/job", *with_parents, H5P_DEFAULT, H5P_DEFAULT));
    for (const auto& [name, array] : contents.datasets) {
      const io::Handle dataset(H5Dcreate2(*job, name.c_str(), H5T_NATIVE_DOUBLE, *space_of(array.shape),
                                          *with_parents, H5P_DEFAULT, H5P_DEFAULT));
      check(H5Dwrite(*dataset, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, array.values.data()));
    }
    set(file, "format", "miniapp");
    set(file, "format_version", std::vector{1.0});
    for (const auto& [name, value] : contents.texts) set(job, name, value);
    for (const auto& [name, values] : contents.attributes) set(job, name, values);
  }
  InputFile(const InputFile&) = delete;
  InputFile& operator=(const InputFile&) = delete;
  ~InputFile() { std::filesystem::remove(m_path); }

  const std::string& path() const { return m_path; }

 private:
  static void check(herr_t status) {
    if (status < 0) throw std::runtime_error("the test's input cannot be written");
  }

  static io::Handle space_of(const io::Shape& shape) {
    const std::vector<hsize_t> extents(shape.begin(), shape.end());
    return io::Handle(H5Screate_simple(static_cast<int>(extents.size()), extents.data(), nullptr));
  }

  static void set(const io::Handle& group, const std::filesystem::path& path, hid_t type,
                  const io::Shape& shape, const void* data) {
    const std::filesystem::path owner = path.has_parent_path() ? path.parent_path() : ".";
    const io::Handle attribute(H5Acreate_by_name(*group, owner.c_str(), path.filename().c_str(), type,
                                                 *space_of(shape), H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT));
    check(H5Awrite(*attribute, type, data));
  }

  static void set(const io::Handle& group, const std::string& name, const std::string& value) {
    const io::Handle type(H5Tcopy(H5T_C_S1));
    check(H5Tset_size(*type, value.size() + 1));
    set(group, name, *type, {}, value.c_str());
  }

  static void set(const io::Handle& group, const std::string& name, const std::vector<double>& values) {
    set(group, name, H5T_NATIVE_DOUBLE, {std::ssize(values)}, values.data());
  }

  std::string m_path;
};

}  // namespace miniapp::test
