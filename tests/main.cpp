#include <gtest/gtest.h>

#include "workloads/machine.hpp"

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  if (GTEST_FLAG_GET(list_tests)) return RUN_ALL_TESTS();
  const miniapp::workloads::Runtime runtime({argv + 1, argv + argc});
  return RUN_ALL_TESTS();
}
