# Kokkos knows its back ends by these names.
set(kokkos_host_devices SERIAL OPENMP THREADS)
set(kokkos_gpu_devices CUDA HIP SYCL)
