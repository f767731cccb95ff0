#pragma once

#include <gtest/gtest.h>

#include "dice.hpp"
#include "harness/run.hpp"

namespace miniapp::test {

using harness::absolute_error;

using harness::relative_error;

/// Runs a test's body for each variant that this build has, naming the variant in any failure.
inline void for_each_variant(const std::function<void(Variant)>& body) {
  for (const Variant variant : backend::variants_named("all")) {
    SCOPED_TRACE(backend::name_of(variant));
    body(variant);
  }
}

template <class T, class From>
View<T*> to_device(const std::vector<From>& values) {
  return upload(ExecutionSpace(), "test::input", converted<T>(values));
}

/// An output that is all NaN until something writes it.
template <class DataType, class... Extents>
View<DataType> poisoned(Extents... extents) {
  auto view = allocate<DataType>(ExecutionSpace(), "test::output", extents...);
  harness::Output(view).poison(ExecutionSpace());
  return view;
}

template <class Array>
Numbers to_host(const Array& view) {
  return converted<double>(download(ExecutionSpace(), view));
}

inline Context context_of_rank(int rank, int size) { return {ExecutionSpace(), {rank, size}}; }

inline Context context_with(const std::map<std::string, int>& parameters) {
  Context context;
  for (const auto& [name, value] : parameters) context.launch->set(name, value);
  return context;
}

/// Whether the action throws an InputError that says this.
inline testing::AssertionResult refuses(const std::function<void()>& action, const std::string& cause) {
  try {
    action();
  } catch (const InputError& error) {
    if (std::string(error.what()).find(cause) != std::string::npos) return testing::AssertionSuccess();
    return testing::AssertionFailure() << "the message was: " << error.what();
  }
  return testing::AssertionFailure() << "nothing was thrown";
}

}  // namespace miniapp::test
