#include "comm/transport.hpp"

std::shared_ptr<miniapp::Transport> miniapp::join_ranks() { return {}; }
