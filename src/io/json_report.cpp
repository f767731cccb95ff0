#include <nlohmann/json.hpp>

#include "io/build_info.hpp"
#include "io/output.hpp"
#include "io/replace_file.hpp"

namespace miniapp::io {

namespace {

using Json = nlohmann::ordered_json;

template <class T>
Json if_available(const std::optional<T>& value) {
  return value ? Json(*value) : Json("not available");
}

Json describe(const Breakdown& breakdown) {
  Json parts = Json::array();
  for (const auto& [name, seconds, calls] : breakdown.parts)
    parts.push_back({{"name", name}, {"seconds", seconds}, {"calls", calls}});
  return {{"seconds", breakdown.seconds}, {"parts", parts}, {"remainder", breakdown.remainder()}};
}

Json describe(const Rate& rate) {
  Json json{{"value", rate.value}, {"unit", rate.unit}, {"variant", rate.variant}, {"kernels", rate.kernels}};
  if (!rate.for_users.unit.empty())
    json["for_users"] = {{"value", rate.for_users.value}, {"unit", rate.for_users.unit}};
  return json;
}

Json describe(const TuningReport& tuning) {
  return {{"kernels", tuning.kernels}, {"variant", tuning.variant},   {"parameters", tuning.parameters},
          {"cached", tuning.cached},   {"complete", tuning.complete}, {"trials", tuning.trials},
          {"seconds", tuning.seconds}};
}

Json describe(const Window& window) {
  return {{"end", window.end},
          {"seconds", window.seconds},
          {"watts", if_available(window.watts)},
          {"clock_hertz", if_available(window.clock_hertz)}};
}

Json describe(const KernelReport& kernel, const Machine& machine) {
  const auto& [median, min, max, spread] = kernel.seconds;
  Json json{{"name", kernel.name},
            {"variant", kernel.variant},
            {"precision", kernel.precision},
            {"verified", kernel.verified()},
            {"calls", kernel.calls},
            {"flops", kernel.flops},
            {"bytes", kernel.bytes},
            {"seconds", {{"median", median}, {"min", min}, {"max", max}, {"spread", spread}}},
            {"rank_seconds", kernel.rank_seconds},
            {"setup_seconds", kernel.setup_seconds},
            {"cache_bytes", kernel.cache_bytes}};
  if (kernel.verified()) {
    const Roofline roofline = machine.roofline(kernel);
    json["roofline"] = {{"fraction", roofline.fraction},
                        {"bound", roofline.memory_bound ? "memory" : "compute"}};
  }
  if (!kernel.windows.empty()) json["sustained"]["sag"] = kernel.sag();
  for (const Window& window : kernel.windows) json["sustained"]["windows"].push_back(describe(window));
  if (kernel.communication_seconds) {
    json["communication_seconds"] = *kernel.communication_seconds;
    json["sent_bytes"] = std::llround(kernel.sent_bytes);
  }
  if (!kernel.breakdown.parts.empty()) json["breakdown"] = describe(kernel.breakdown);
  return json;
}

Json describe(const WorkloadReport& workload, const Machine& machine) {
  Json json{{"name", workload.name},
            {"kind", workload.kind},
            {"verified", workload.verified()},
            {"seconds", workload.seconds},
            {"peak_bytes", workload.peak_bytes},
            {"peak_host_bytes", workload.peak_host_bytes},
            {"estimated_bytes", std::llround(workload.estimate.device)},
            {"estimated_host_bytes", std::llround(workload.estimate.host)},
            {"joules", if_available(workload.joules)},
            {"clock_hertz", if_available(workload.clock_hertz)},
            {"problem", Json::object()},
            {"problem_hash", workload.problem_hash},
            {"replicate", workload.replicate},
            {"results", Json::object()},
            {"notes", workload.notes},
            {"tuning", Json::array()},
            {"checks", Json::array()},
            {"kernels", Json::array()}};
  for (const auto& [name, sizes] : workload.problem)
    json["problem"][name] = sizes.size() == 1 ? Json(sizes[0]) : Json(sizes);
  for (const auto& [name, array] : workload.results) {
    if (array.shape.empty()) json["results"][name] = array.values.front();
  }
  for (const KernelReport& kernel : workload.kernels) {
    json["kernels"].push_back(describe(kernel, machine));
    if (workload.estimated_traffic.contains(kernel.name))
      json["kernels"].back()["estimated_sent_bytes"] =
          std::llround(workload.estimated_traffic.at(kernel.name));
    for (const Check& check : kernel.checks) {
      json["checks"].push_back({{"name", check.name},
                                {"kernel", kernel.name},
                                {"variant", kernel.variant},
                                {"error", check.error},
                                {"tolerance", check.tolerance},
                                {"passed", check.passed()}});
    }
  }
  for (const TuningReport& tuning : workload.tuning) json["tuning"].push_back(describe(tuning));
  if (const Rate* best = workload.figure_of_merit()) json["figure_of_merit"] = describe(*best);
  for (const Rate& rate : workload.figures_of_merit) json["figures_of_merit"].push_back(describe(rate));
  return json;
}

Json describe(const BuildInfo& build, const Machine& machine) {
  return {{"version", build.version},
          {"commit", build.commit},
          {"modified", build.modified},
          {"compiler", build.compiler},
          {"build_type", build.build_type},
          {"flags", build.flags},
          {"kokkos", machine.libraries.at("Kokkos")},
          {"fft", machine.libraries.at("FFT")},
          {"libraries", machine.libraries},
          {"shared_objects", machine.shared_objects},
          {"kokkos_configuration", machine.kokkos_configuration}};
}

Json describe(const Machine& machine) {
  return {{"device", machine.device},
          {"driver", machine.driver.empty() ? "not available" : machine.driver},
          {"host", machine.host},
          {"processor", machine.processor},
          {"back_end", machine.back_end},
          {"memory_bytes", machine.memory_bytes},
          {"threads", machine.threads},
          {"blas_threads", if_available(machine.blas_threads)},
          {"thread_binding", {{"bound", machine.binding.bound}, {"cpus", machine.binding.cpus}}},
          {"copy_bytes_per_second", machine.copy_bytes_per_second},
          {"matrix_flops_per_second",
           {{"double", machine.double_flops_per_second}, {"single", machine.single_flops_per_second}}},
          {"max_clock_hertz", if_available(machine.power.max_clock_hertz)},
          {"memory_clock_hertz", if_available(machine.power.memory_clock_hertz)},
          {"power_cap_watts", if_available(machine.power.cap_watts)},
          {"power_source", if_available(machine.power.source)}};
}

Json describe(const std::vector<Rank>& ranks) {
  Json json = Json::array();
  for (const Rank& rank : ranks) {
    json.push_back({{"rank", json.size()},
                    {"host", rank.host},
                    {"local_rank", rank.local_rank},
                    {"device", rank.device},
                    {"device_id", rank.device_id},
                    {"cpus", rank.cpus},
                    {"threads", rank.threads},
                    {"copy_bytes_per_second", rank.copy_bytes_per_second}});
  }
  return json;
}

}  // namespace

void write_json_report(const std::string& file, const Report& report) {
  constexpr int format_version = 1, indent = 2;
  Json json{{"format_version", format_version},
            {"verified", report.verified()},
            {"complete", report.unfinished.empty()},
            {"unfinished", report.unfinished},
            {"warnings", report.warnings},
            {"date", report.date},
            {"command_line", report.command_line},
            {"input", report.input},
            {"input_hash", report.input_hash},
            {"precision", report.precision},
            {"build", describe(build_info(), report.machine)},
            {"machine", describe(report.machine)},
            {"mode", report.machine.copies ? "copies" : "shared"},
            {"ranks", describe(report.machine.ranks)},
            {"tuning",
             {{"enabled", report.tuning_seconds > 0},
              {"seconds_per_plan", report.tuning_seconds},
              {"cache", report.tuning_cache}}},
            {"launch_parameters", report.launch_parameters},
            {"workloads", Json::array()}};
  for (const WorkloadReport& workload : report.workloads)
    json["workloads"].push_back(describe(workload, report.machine));
  replace_file(file, json.dump(indent, ' ', false, Json::error_handler_t::replace) + "\n");
}

}  // namespace miniapp::io
