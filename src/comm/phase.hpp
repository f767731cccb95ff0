#pragma once

// A process records its rank and what it is doing, for the message that it prints if it must end all ranks.

#include <string>
#include <string_view>

namespace miniapp {

/// Until this is called with a rank that is not negative, the process is taken to be alone.
void name_rank(int rank);
void enter_phase(const std::string& phase);

/// The result reads like "rank 2 (reading the input): ", or is empty for a process that is alone. A signal
/// handler may call this.
std::string_view whereabouts();

}  // namespace miniapp
