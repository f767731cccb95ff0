#include <algorithm>
#include <cmath>
#include <numeric>
#include <system_error>

#include "core/require.hpp"
#include "io/build_info.hpp"
#include "io/hdf5_handle.hpp"
#include "io/output.hpp"
#include "io/replace_file.hpp"
#include "miniapp/geometry.hpp"

namespace miniapp::io {

namespace {

/// An array that ranks divide reaches the file in pieces of this many numbers.
constexpr std::int64_t piece_values = 1 << 18;

void check(bool succeeded) {
  if (!succeeded) throw std::system_error(errno, std::generic_category());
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

/// All ranks call this together. On the first, it calls use(rows, their values) for each piece of a divided
/// array in turn.
template <class Use>
void for_each_piece(const Array& array, Transport* ranks, const Use& use) {
  const std::int64_t count = array.shape.front();
  const std::int64_t width =
      std::reduce(array.shape.begin() + 1, array.shape.end(), std::int64_t{1}, std::multiplies());
  const std::int64_t at_a_time = std::max<std::int64_t>(piece_values / (width + 1), 1);
  const std::vector<std::int64_t>& own = *array.rows;
  for (std::int64_t first = 0, next = 0; first < count; first += at_a_time) {
    const Range rows{first, std::min(first + at_a_time, count)};
    std::vector<double> numbered;  // Each row's values follow its number.
    for (; next < std::ssize(own) && own[next] < rows.end; ++next) {
      numbered.push_back(static_cast<double>(own[next] - first));
      std::copy_n(&array.values[next * width], width, std::back_inserter(numbered));
    }
    numbered = values_on_first_rank(ranks, std::move(numbered));
    if (ranks->rank() > 0) continue;
    std::vector<double> values(rows.size() * width, std::nan(""));
    for (std::size_t n = 0; n < numbered.size(); n += width + 1)
      std::copy_n(&numbered[n + 1], width, &values[static_cast<std::size_t>(numbered[n]) * width]);
    use(rows, values);
  }
}

void write_dataset(const Handle& group, const std::string& name, const Array& array, Transport* ranks) {
  std::vector<hsize_t> extents(array.shape.begin(), array.shape.end()), start(extents.size());
  const auto axes = static_cast<int>(extents.size());
  const Handle space(H5Screate_simple(axes, extents.data(), nullptr));
  Handle dataset(
      H5Dcreate2(*group, name.c_str(), H5T_IEEE_F64LE, *space, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT));
  if (array.rows) {
    for_each_piece(array, ranks, [&](Range rows, const std::vector<double>& values) {
      start.front() = rows.begin;
      extents.front() = rows.size();
      H5Sselect_hyperslab(*space, H5S_SELECT_SET, start.data(), nullptr, extents.data(), nullptr);
      const Handle piece(H5Screate_simple(axes, extents.data(), nullptr));
      check(H5Dwrite(*dataset, H5T_NATIVE_DOUBLE, *piece, *space, H5P_DEFAULT, values.data()) >= 0);
    });
  } else if (!array.values.empty()) {
    check(H5Dwrite(*dataset, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, array.values.data()) >= 0);
  }
  check(dataset.close());
}

void write_workloads(const Handle& root, const Report& report, Transport* ranks) {
  constexpr int format_version = 1;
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
    for (const auto& [name, array] : workload.results) write_dataset(group, name, array, ranks);
  }
}

}  // namespace

std::string hdf5_version() { return text(H5_VERS_MAJOR, ".", H5_VERS_MINOR, ".", H5_VERS_RELEASE); }

void write_results(const std::string& file, const Report& report, Transport* ranks) {
  if (ranks && ranks->rank() > 0) {
    for (const WorkloadReport& workload : report.workloads) {
      for (const auto& [name, array] : workload.results) {
        if (array.rows) for_each_piece(array, ranks, [](Range, const std::vector<double>&) {});
      }
    }
    return;
  }
  replace_file(file, [&](const std::string& draft) {
    try {
      const Handle access = quiet_file_access();
      Handle root(H5Fcreate(draft.c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, *access));
      check(static_cast<bool>(root));
      write_workloads(root, report, ranks);
      return root.close();
    } catch (const std::system_error& error) {
      errno = error.code().value();
      return false;
    }
  });
}

double memory_to_write_results() {
  constexpr int copies = 3;  // A piece is sent, received and put in order.
  return copies * piece_values * sizeof(double);
}

}  // namespace miniapp::io
