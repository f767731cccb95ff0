#include "comm/launcher.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "core/require.hpp"

namespace miniapp {

namespace {

/// A variable gives either the number of processes, or this one's place among them.
struct Variable {
  const char* name;
  bool is_count;
};

/// A batch script has this variable only within srun. Others, such as SLURM_NTASKS, describe the allocation.
constexpr Variable slurm_step{"SLURM_STEP_NUM_TASKS", true};

/// The first of these that is set decides, because an MPI's own launcher may itself run within a Slurm step.
constexpr std::array<Variable, 9> variables{{{"OMPI_COMM_WORLD_SIZE", true},
                                             {"PMI_SIZE", true},
                                             {"MV2_COMM_WORLD_SIZE", true},
                                             {"FLUX_JOB_SIZE", true},
                                             {"PMI_RANK", false},
                                             {"PALS_RANKID", false},
                                             {"ALPS_APP_PE", false},
                                             slurm_step,
                                             {"PMIX_RANK", false}}};

/// The first of these that is set decides too, since the others may describe an allocation round the
/// launcher. ALPS numbers its processes only across all hosts, which serves if each host has one for every
/// device.
constexpr std::array local_ranks{"OMPI_COMM_WORLD_LOCAL_RANK",
                                 "MV2_COMM_WORLD_LOCAL_RANK",
                                 "MPI_LOCALRANKID",
                                 "FLUX_TASK_LOCAL_ID",
                                 "PALS_LOCAL_RANKID",
                                 "PMI_LOCAL_RANK",
                                 "ALPS_APP_PE",
                                 "SLURM_LOCALID"};

std::string_view environment(const char* name) {
  const char* value = std::getenv(name);
  return value ? value : "";
}

/// A command that is typed at the shell of `srun --pty` runs once, however many tasks that step has.
bool is_typed_within_srun() { return !environment("SLURM_PTY_PORT").empty() && isatty(STDIN_FILENO) != 0; }

struct Launch {
  Variable variable;
  long value;

  bool has_several() const { return value > (variable.is_count ? 1 : 0); }
};

std::optional<Launch> find_launch() {
  if (environment("MINIAPP_ALONE") == "1") return std::nullopt;
  for (const Variable& variable : variables) {
    const std::string value(environment(variable.name));
    if (value.empty() || (std::string_view(variable.name) == slurm_step.name && is_typed_within_srun()))
      continue;
    return Launch{variable, std::atol(value.c_str())};
  }
  return std::nullopt;
}

/// The environment is read once, because an MPI that starts alone then sets such variables itself.
const std::optional<Launch>& first_launch() {
  static const std::optional<Launch> launch = find_launch();
  return launch;
}

}  // namespace

bool may_have_other_ranks() {
  const auto& launch = first_launch();
  return launch && (launch->has_several() || !launch->variable.is_count);
}

std::optional<int> launchers_local_rank() {
  for (const char* name : local_ranks) {
    const std::string value(environment(name));
    if (!value.empty()) return std::max(std::atoi(value.c_str()), 0);
  }
  return std::nullopt;
}

void require_launched_ranks(const Transport* joined) {
  const auto& launch = first_launch();
  if (!launch || !launch->has_several() || (joined && joined->size() > 1)) return;
  throw InputError(text("a launcher started several processes (", launch->variable.name, "=", launch->value,
                        "), but ",
                        joined ? joined->library() + " sees only one; use that MPI's own launcher"
                               : "this build has no MPI; rebuild with it",
                        ", or set MINIAPP_ALONE=1 to make each process a separate run"));
}

}  // namespace miniapp
