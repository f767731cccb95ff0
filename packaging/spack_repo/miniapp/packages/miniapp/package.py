"""The recipe for Spack 1.0 or later. It builds the main branch of the checkout that it is in."""

from pathlib import Path

from spack.package import conflicts, depends_on, license, requires, variant, version
from spack_repo.builtin.build_systems.cmake import CMakePackage


class Miniapp(CMakePackage):
    """A Kokkos proxy app for comparing GPUs, CPUs and back ends. Its back end is that of its Kokkos."""

    git = Path(__file__).resolve().parents[5].as_uri()

    license("BSD-3-Clause")
    version("main", branch="main")

    variant("mpi", default=False, description="Run on several ranks")
    variant("scalapack", default=True, when="+mpi", description="Divide the SCFs' dense matrices")
    variant("elpa", default=False, when="+scalapack", description="Solve their eigenproblems with ELPA")
    variant("rocm", default=False, description="Run on AMD's GPUs, with ROCm's libraries")
    variant("sycl", default=False, description="Run on Intel's GPUs, with oneMKL")
    conflicts("+rocm +sycl")

    depends_on("c", type="build")
    depends_on("cxx", type="build")
    depends_on("cmake@3.22:", type="build")
    depends_on("kokkos@5.0:")
    depends_on("kokkos-kernels@5.0: +blas")
    depends_on("kokkos-kernels +cublas", when="^kokkos+cuda")
    depends_on("cuda", when="^kokkos+cuda")
    # A variant and the Kokkos in the spec each imply the other.
    for back_end in ("rocm", "sycl"):
        depends_on(f"kokkos +{back_end}", when=f"+{back_end}")
        conflicts(f"^kokkos +{back_end}", when=f"~{back_end}")
    for library in ("hip", "rocfft", "rocblas", "rocsolver", "rocm-smi-lib"):
        depends_on(f"{library}@6.4:", when="+rocm")
    depends_on("intel-oneapi-mkl@2025.3:", when="+sycl")
    requires("%oneapi", when="+sycl")
    depends_on("lapack")
    # These are serial by default, which would leave the host's products and eigenproblems one core.
    for provider in ("openblas", "blis", "amdblis", "intel-oneapi-mkl", "armpl-gcc"):
        requires(f"^{provider} threads=openmp", when=f"^[virtuals=blas] {provider}")
    depends_on("fftw@3.3: precision=float,double")
    depends_on("hdf5@1.10.7:")
    depends_on("zlib-api")
    depends_on("cli11")
    depends_on("fmt@9:")
    depends_on("nlohmann-json")
    depends_on("mpi", when="+mpi")
    depends_on("scalapack", when="+scalapack")
    depends_on("elpa@2022.11: ~openmp", when="+elpa")
    depends_on("pkgconfig", type="build", when="+elpa")
    depends_on("googletest@1.12:", type="test")

    def cmake_args(self) -> list[str]:
        arguments = [
            self.define("MINIAPP_BUILD_TESTS", self.run_tests),
            self.define("FETCHCONTENT_FULLY_DISCONNECTED", True),
            self.define("FFTW_ROOT", self.spec["fftw"].prefix),
            self.define_from_variant("MINIAPP_WITH_MPI", "mpi"),
            self.define("MINIAPP_WITH_SCALAPACK", self.spec.satisfies("+scalapack")),
            self.define("MINIAPP_WITH_ELPA", self.spec.satisfies("+elpa")),
        ]
        if self.spec.satisfies("+scalapack"):
            arguments.append(self.define("MINIAPP_SCALAPACK_LIBRARIES", list(self.spec["scalapack"].libs)))
        if self.spec.satisfies("+rocm"):
            arguments.append(self.define("CMAKE_CXX_COMPILER", self.spec["hip"].hipcc))
        if self.spec.satisfies("+sycl"):
            arguments.append(self.define("MKL_ROOT", self["intel-oneapi-mkl"].component_prefix))
        return arguments
