#include "comm/phase.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdio>

namespace miniapp {

namespace {

constexpr std::size_t text_capacity = 256;

int own_rank = -1;
/// One text is rewritten while a signal handler may be reading the other.
std::array<std::array<char, text_capacity>, 2> texts{};
std::atomic<int> current = 0;

}  // namespace

void name_rank(int rank) {
  own_rank = rank;
  texts = {};
  enter_phase("starting");
}

void enter_phase(const std::string& phase) {
  if (own_rank < 0) return;
  auto& next = texts[1 - current];
  std::snprintf(next.data(), next.size(), "rank %d (%.200s): ", own_rank, phase.c_str());
  std::ranges::replace(next, '\n', ' ');
  current = 1 - current;
}

std::string_view whereabouts() { return texts[current].data(); }

}  // namespace miniapp
