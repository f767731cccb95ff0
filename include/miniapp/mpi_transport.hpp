#pragma once

#include <mpi.h>

#include <memory>

namespace miniapp {

class Transport;

/// This is the part of `communicator_of`, in miniapp/mpi.hpp, that needs no Kokkos.
std::shared_ptr<Transport> transport_over(MPI_Comm ranks, bool device_buffers);

}  // namespace miniapp
