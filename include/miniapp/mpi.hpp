#pragma once

// A program that includes this links miniapp::mpi, and starts and ends MPI itself.

#include "miniapp/context.hpp"
#include "miniapp/mpi_transport.hpp"

namespace miniapp {

/// All the ranks of `ranks` call this together, and put the result in their contexts. Plans then communicate
/// on a duplicate of it, from the calling thread alone.
/// @param device_buffers  says that this MPI takes a GPU's memory. Otherwise messages go through the host's.
inline Communicator communicator_of(MPI_Comm ranks, bool device_buffers = false) {
  Communicator communicator;
  MPI_Comm_rank(ranks, &communicator.rank);
  MPI_Comm_size(ranks, &communicator.size);
  if (communicator.size > 1) communicator.transport = transport_over(ranks, device_buffers);
  return communicator;
}

}  // namespace miniapp
