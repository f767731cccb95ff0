#include "backends/host/processor.hpp"

#include <sys/utsname.h>

#include <map>

#include "backends/host/linux.hpp"
#include "core/require.hpp"

namespace miniapp::backend {

namespace {

/// Linux gives an Arm core only as the codes of its maker and its design. This table names those in servers.
/// Any other keeps its codes, which still tell it from the rest.
std::string arm_name(const std::string& implementer, const std::string& part) {
  static const std::map<std::pair<std::string, std::string>, std::string> cores{
      {{"0x41", "0xd08"}, "Arm Cortex-A72"},  {{"0x41", "0xd0c"}, "Arm Neoverse N1"},
      {{"0x41", "0xd40"}, "Arm Neoverse V1"}, {{"0x41", "0xd49"}, "Arm Neoverse N2"},
      {{"0x41", "0xd4f"}, "Arm Neoverse V2"}, {{"0x41", "0xd84"}, "Arm Neoverse V3"},
      {{"0x41", "0xd8e"}, "Arm Neoverse N3"}, {{"0x43", "0x0af"}, "Cavium ThunderX2"},
      {{"0x46", "0x001"}, "Fujitsu A64FX"},   {{"0x48", "0xd01"}, "HiSilicon Kunpeng 920"},
      {{"0xc0", "0xac3"}, "Ampere-1"},        {{"0xc0", "0xac4"}, "Ampere-1a"}};
  const auto found = cores.find({implementer, part});
  return found != cores.end() ? found->second : text("Arm implementer ", implementer, " part ", part);
}

}  // namespace

std::string processor_name(const std::string& cpuinfo) {
  // The codes come first, because an Arm kernel's model name, if it has one, gives only the instruction set.
  if (const std::string implementer = look_up(cpuinfo, "CPU implementer"); !implementer.empty())
    return arm_name(implementer, look_up(cpuinfo, "CPU part"));
  for (const char* key : {"model name", "cpu\t", "uarch"}) {  // These keys are x86's, POWER's and RISC-V's.
    if (std::string name = look_up(cpuinfo, key); !name.empty()) return name;
  }
  utsname names{};
  uname(&names);
  return text("unknown ", names.machine, " processor");
}

}  // namespace miniapp::backend
