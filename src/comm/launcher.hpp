#pragma once

// A launcher, such as mpirun or srun, tells its processes of itself in their environment.

#include <optional>

#include "comm/transport.hpp"

namespace miniapp {

/// The result is true if a launcher started this process, and may have started others with it.
bool may_have_other_ranks();

/// The result is this process's place among those on its host, if a launcher has said.
std::optional<int> launchers_local_rank();

/// The check throws InputError if the launcher started several processes, and this one has joined no other.
/// Each would run the whole problem, and write the same files.
void require_launched_ranks(const Transport* joined);

}  // namespace miniapp
