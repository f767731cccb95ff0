#include "core/require.hpp"
#include "io/build_info.hpp"
#include "io/hdf5_handle.hpp"
#include "io/output.hpp"
#include "io/replace_file.hpp"

namespace miniapp::io {

namespace {

/// HDF5 enlarges a file in memory by this much at a time.
constexpr unsigned growth_bytes = 1U << 24U;

void check(bool succeeded) {
  if (!succeeded) throw ResourceError("HDF5 could not assemble the results file in memory");
}

void write_attribute(const Handle& object, const char* name, hid_t type, const void* value,
                     hsize_t count = 1) {
  const Handle space(H5Screate_simple(count == 1 ? 0 : 1, &count, nullptr));
  const Handle attribute(H5Acreate2(*object, name, type, *space, H5P_DEFAULT, H5P_DEFAULT));
  check(H5Awrite(*attribute, type, value) >= 0);
}

void write_attribute(const Handle& object, const char* name, int value) {
  write_attribute(object, name, H5T_NATIVE_INT, &value);
}

void write_attribute(const Handle& object, const char* name, const char* value) {
  const Handle type(H5Tcopy(H5T_C_S1));
  H5Tset_size(*type, H5T_VARIABLE);
  H5Tset_cset(*type, H5T_CSET_UTF8);
  write_attribute(object, name, *type, static_cast<const void*>(&value));
}

Handle create_group(const Handle& parent, const std::string& name) {
  return Handle(H5Gcreate2(*parent, name.c_str(), H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT));
}

void write_dataset(const Handle& group, const std::string& name, const Array& array) {
  const std::vector<hsize_t> extents(array.shape.begin(), array.shape.end());
  const Handle space(H5Screate_simple(static_cast<int>(extents.size()), extents.data(), nullptr));
  const Handle dataset(
      H5Dcreate2(*group, name.c_str(), H5T_IEEE_F64LE, *space, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT));
  check(array.values.empty() ||
        H5Dwrite(*dataset, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, array.values.data()) >= 0);
}

}  // namespace

std::string hdf5_version() { return text(H5_VERS_MAJOR, ".", H5_VERS_MINOR, ".", H5_VERS_RELEASE); }

void write_results(const std::string& file, const Report& report) {
  constexpr int format_version = 1;
  // The file is made in memory, so that a failing disk is reported as for any other output.
  const Handle access = quiet_file_access();
  H5Pset_fapl_core(*access, growth_bytes, false);
  const Handle root(H5Fcreate("/miniapp results/", H5F_ACC_TRUNC, H5P_DEFAULT, *access));
  write_attribute(root, "format", "miniapp-results");
  write_attribute(root, "format_version", format_version);
  write_attribute(root, "complete", report.unfinished.empty() ? 1 : 0);
  const Handle workloads = create_group(root, "workloads");
  for (const WorkloadReport& workload : report.workloads) {
    const Handle group = create_group(workloads, workload.name);
    write_attribute(group, "kind", workload.kind.c_str());
    write_attribute(group, "verified", workload.verified() ? 1 : 0);
    write_attribute(group, "problem_hash", workload.problem_hash.c_str());
    write_attribute(group, "replicate", H5T_NATIVE_INT, workload.replicate.data(), workload.replicate.size());
    write_attribute(group, "precision", report.precision.c_str());
    if (!workload.kernels.empty()) write_attribute(group, "variant", workload.kernels.back().variant.c_str());
    for (const auto& [name, array] : workload.results) write_dataset(group, name, array);
  }

  check(H5Fflush(*root, H5F_SCOPE_GLOBAL) >= 0);
  const ssize_t size = H5Fget_file_image(*root, nullptr, 0);
  check(size > 0);
  std::string image(size, '\0');
  check(H5Fget_file_image(*root, image.data(), image.size()) == size);
  replace_file(file, image);
}

double memory_to_write_results(double array_bytes) {
  constexpr int copies = 2;  // They are HDF5's file and its image.
  return copies * array_bytes + growth_bytes;
}

}  // namespace miniapp::io
