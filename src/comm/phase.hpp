#pragma once

// Which rank this is and what it is doing, for the message with which it may have to end them all.

#include <string>
#include <string_view>

namespace miniapp {

/// Until this is called with a rank that is not negative, the process is taken to be alone.
void name_rank(int rank);
void enter_phase(const std::string& phase);

/// As in "rank 2 (reading the input): ", or empty for a process that is alone. Safe in a signal handler.
std::string_view whereabouts();

}  // namespace miniapp
