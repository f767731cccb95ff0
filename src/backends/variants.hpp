#pragma once

// The variants have names, by which the command line asks for them and reports tell of them.

#include <vector>

#include "miniapp/variant.hpp"

namespace miniapp::backend {

/// A back end may give Variant::native a name of its own, which reports then use.
const char* name_of(Variant variant);

/// The option --variant accepts these names, which are the same in every build.
std::vector<std::string> variant_names();

/// `variants_named` returns the variants that one of those names stands for. It throws InputError if the name
/// is another back end's.
std::vector<Variant> variants_named(const std::string& name);

}  // namespace miniapp::backend
