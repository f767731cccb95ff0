#include "backends/variants.hpp"

#include <array>

#include "core/require.hpp"

namespace miniapp::backend {

const char* name_of(Variant variant) {
  constexpr std::array names{"best", "parent", "portable", MINIAPP_NATIVE_NAME};
  return names.at(static_cast<std::size_t>(variant));
}

std::vector<std::string> variant_names() { return {"best", "parent", "portable", "native", "cuda", "all"}; }

std::vector<Variant> variants_named(const std::string& name) {
  if (name == "all") {
    std::vector all{Variant::parent, Variant::portable};
    if constexpr (MINIAPP_NATIVE_FAMILIES > 0) all.push_back(Variant::native);
    return all;
  }
  for (const Variant variant : {Variant::best, Variant::parent, Variant::portable, Variant::native}) {
    if (name == name_of(variant)) return {variant};
  }
  require(name == "native", "--variant cuda needs a CUDA build, which tools/build.sh cuda makes");
  return {Variant::native};
}

}  // namespace miniapp::backend
