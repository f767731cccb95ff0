#pragma once

#include <stdexcept>

namespace miniapp {

/// An argument or a file cannot be used. The message names the cause in one line.
class InputError : public std::invalid_argument {
 public:
  using std::invalid_argument::invalid_argument;
};

/// The machine cannot do the work: too little memory, or a missing or failing device.
class ResourceError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace miniapp
