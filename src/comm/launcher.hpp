#pragma once

// A launcher, such as mpirun or srun, tells its processes of itself in their environment.

#include "comm/transport.hpp"

namespace miniapp {

/// The result is true if a launcher started this process, and may have started others with it.
bool may_have_other_ranks();

/// The check throws InputError if the launcher started several processes, and this one has joined no other.
/// Each would run the whole problem, and write the same files.
void require_launched_ranks(const Transport* joined);

}  // namespace miniapp
