#include <fmt/format.h>
#include <fmt/ranges.h>

#include <iterator>
#include <sstream>

#include "io/output.hpp"
#include "io/replace_file.hpp"

namespace miniapp::io {

namespace {

constexpr double angstrom_per_bohr = 0.529177210903;

const std::string& symbol_of(double atomic_number) {
  static const auto symbols = [] {
    std::istringstream table(
        "H He Li Be B C N O F Ne Na Mg Al Si P S Cl Ar K Ca Sc Ti V Cr Mn Fe Co Ni Cu Zn Ga Ge As Se Br Kr "
        "Rb Sr Y Zr Nb Mo Tc Ru Rh Pd Ag Cd In Sn Sb Te I Xe Cs Ba La Ce Pr Nd Pm Sm Eu Gd Tb Dy Ho Er Tm Yb "
        "Lu Hf Ta W Re Os Ir Pt Au Hg Tl Pb Bi Po At Rn Fr Ra Ac Th Pa U Np Pu Am Cm Bk Cf Es Fm Md No Lr Rf "
        "Db Sg Bh Hs Mt Ds Rg Cn Nh Fl Mc Lv Ts Og");
    return std::vector<std::string>(std::istream_iterator<std::string>(table), {});
  }();
  return symbols.at(static_cast<std::size_t>(atomic_number) - 1);
}

std::string frames_of(const WorkloadReport& workload) {
  const Array& trajectory = workload.results.at("trajectory");
  const std::vector<double>& elements = workload.results.at("atomic_numbers").values;
  std::vector<std::string> cell;
  for (const double length : workload.results.at("cell").values)
    cell.push_back(fmt::format("{:.8f}", angstrom_per_bohr * length));

  std::string frames;
  auto x = trajectory.values.begin();
  for (std::int64_t step = 0; step < trajectory.shape.front(); ++step) {
    frames +=
        fmt::format("{}\nLattice=\"{}\" Properties=species:S:1:pos:R:3 pbc=\"T T T\" workload={:?} step={}\n",
                    elements.size(), fmt::join(cell, " "), workload.name, step);
    for (const double element : elements) {
      frames += fmt::format("{:<2} {:15.8f} {:15.8f} {:15.8f}\n", symbol_of(element),
                            angstrom_per_bohr * x[0], angstrom_per_bohr * x[1], angstrom_per_bohr * x[2]);
      x += 3;
    }
  }
  return frames;
}

}  // namespace

bool write_trajectory(const std::string& file, const Report& report) {
  std::string frames;
  for (const WorkloadReport& workload : report.workloads) {
    if (workload.results.contains("trajectory")) frames += frames_of(workload);
  }
  if (!frames.empty()) replace_file(file, frames);
  return !frames.empty();
}

double memory_to_write_trajectory(double array_bytes) {
  constexpr double letters_per_atom = 51, bytes_per_atom = 3 * sizeof(double);
  constexpr int copies = 3;  // A text that grows is held beside a space of twice its length.
  return copies * letters_per_atom / bytes_per_atom * array_bytes;
}

}  // namespace miniapp::io
