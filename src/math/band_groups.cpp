#include "miniapp/band_groups.hpp"

#include "comm/collectives.hpp"

namespace miniapp {

BandGroups::BandGroups(const Communicator& ranks, int members) {
  require(members > 0 && ranks.size % members == 0, ranks.size, " ranks cannot form band groups of ",
          members);
  within = split(ranks, ranks.rank / members, ranks.rank);
  across = split(ranks, ranks.rank % members, ranks.rank);
}

}  // namespace miniapp
