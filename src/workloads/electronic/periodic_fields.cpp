#include "workloads/electronic/periodic_fields.hpp"

namespace miniapp::workloads {

template <class Real>
View<Real*> repeated_field(const ExecutionSpace& space, const ElectronicInput& input, const GridBox& box,
                           const std::vector<double>& in_window) {
  if (in_window.empty()) return {};
  const GridShape one = input.window_for(box).box.extents, whole = box.extents;
  const auto source = upload(space, "miniapp::workload::one_replica", in_window);
  const auto field = allocate<Real*>(space, "miniapp::workload::field", point_count(whole));
  for_each_in_rows(
      "miniapp::workload::repeat_field", space, std::int64_t{whole[0]} * whole[1], whole[2],
      KOKKOS_LAMBDA(std::int64_t row, int k) {
        const auto i = static_cast<int>(row / whole[1]), j = static_cast<int>(row % whole[1]);
        field(row * whole[2] + k) =
            static_cast<Real>(source(point_index(one, i % one[0], j % one[1], k % one[2])));
      });
  space.fence("miniapp::workload::repeat_field");
  return field;
}

std::vector<double> mean_over_replicas(const ExecutionSpace& space, const ElectronicInput& input,
                                       const GridBox& box, const View<double*>& field) {
  const GridShape one = input.window_for(box).box.extents, whole = box.extents;
  const auto replicas = static_cast<double>(point_count(input.replicas()));
  const auto mean = allocate<double*>(space, "miniapp::workload::mean_field", point_count(one));
  Kokkos::parallel_for(
      "miniapp::workload::mean_over_replicas", RangePolicy(space, 0, mean.size()),
      KOKKOS_LAMBDA(std::int64_t point) {
        const GridShape at = point_at(one, point);
        double sum = 0;
        for (int i = at[0]; i < whole[0]; i += one[0]) {
          for (int j = at[1]; j < whole[1]; j += one[1]) {
            for (int k = at[2]; k < whole[2]; k += one[2]) sum += field(point_index(whole, i, j, k));
          }
        }
        mean(point) = sum / replicas;
      });
  return download(space, mean);
}

template View<float*> repeated_field<float>(const ExecutionSpace&, const ElectronicInput&, const GridBox&,
                                            const std::vector<double>&);
template View<double*> repeated_field<double>(const ExecutionSpace&, const ElectronicInput&, const GridBox&,
                                              const std::vector<double>&);

}  // namespace miniapp::workloads
