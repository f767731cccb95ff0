#include <nlohmann/json.hpp>

#include "io/build_info.hpp"
#include "io/output.hpp"
#include "io/replace_file.hpp"

namespace miniapp::io {

namespace {

using Json = nlohmann::ordered_json;

Json describe(const KernelReport& kernel) {
  const auto& [median, min, max] = kernel.seconds;
  return {{"name", kernel.name},
          {"variant", kernel.variant},
          {"precision", kernel.precision},
          {"verified", kernel.verified()},
          {"calls", kernel.calls},
          {"flops", kernel.flops},
          {"bytes", kernel.bytes},
          {"seconds", {{"median", median}, {"min", min}, {"max", max}}},
          {"setup_seconds", kernel.setup_seconds},
          {"cache_bytes", kernel.cache_bytes}};
}

Json describe(const WorkloadReport& workload) {
  Json json{{"name", workload.name},
            {"kind", workload.kind},
            {"verified", workload.verified()},
            {"seconds", workload.seconds},
            {"peak_bytes", workload.peak_bytes},
            {"problem", Json::object()},
            {"results", Json::object()},
            {"notes", workload.notes},
            {"checks", Json::array()},
            {"kernels", Json::array()}};
  for (const auto& [name, sizes] : workload.problem)
    json["problem"][name] = sizes.size() == 1 ? Json(sizes[0]) : Json(sizes);
  for (const auto& [name, array] : workload.results) {
    if (array.shape.empty()) json["results"][name] = array.values.front();
  }
  for (const KernelReport& kernel : workload.kernels) {
    json["kernels"].push_back(describe(kernel));
    for (const Check& check : kernel.checks) {
      json["checks"].push_back({{"name", check.name},
                                {"kernel", kernel.name},
                                {"variant", kernel.variant},
                                {"error", check.error},
                                {"tolerance", check.tolerance},
                                {"passed", check.passed()}});
    }
  }
  if (const auto& rate = workload.figure_of_merit) {
    json["figure_of_merit"] = {{"value", rate->value}, {"unit", rate->unit}, {"variant", rate->variant}};
  }
  return json;
}

}  // namespace

void write_json_report(const std::string& file, const Report& report) {
  const BuildInfo build = build_info();
  const Machine& machine = report.machine;
  Json json{{"format_version", 1},
            {"verified", report.verified()},
            {"input", report.input},
            {"build",
             {{"version", build.version},
              {"commit", build.commit},
              {"modified", build.modified},
              {"compiler", build.compiler},
              {"kokkos", machine.kokkos_version},
              {"fft", machine.fft_library}}},
            {"machine",
             {{"device", machine.device},
              {"back_end", machine.back_end},
              {"threads", machine.threads},
              {"copy_bytes_per_second", machine.copy_bytes_per_second}}},
            {"launch_parameters", report.launch_parameters},
            {"workloads", Json::array()}};
  for (const WorkloadReport& workload : report.workloads) json["workloads"].push_back(describe(workload));
  replace_file(file, json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n");
}

}  // namespace miniapp::io
