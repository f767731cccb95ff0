#include <gtest/gtest.h>

#include <cstdlib>

#include "comm/transport.hpp"
#include "platform/runtime.hpp"

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  if (GTEST_FLAG_GET(list_tests)) return RUN_ALL_TESTS();
  const auto ranks = miniapp::join_ranks();
  setenv("MINIAPP_TUNE_SECONDS", "0", 1);  // the tests of tuning ask for it
  const miniapp::platform::Runtime runtime({argv + 1, argv + argc}, ranks.get());
  return RUN_ALL_TESTS();
}
