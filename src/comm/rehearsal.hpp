#pragma once

namespace miniapp {

/// While a Rehearsal lives, this process sends and receives nothing: sums, gathers and halos leave their
/// arrays as they are. A rank can then try work that may throw halfway, and leave no other rank waiting.
class Rehearsal {
 public:
  Rehearsal() { ++depth(); }
  Rehearsal(const Rehearsal&) = delete;
  Rehearsal& operator=(const Rehearsal&) = delete;
  ~Rehearsal() { --depth(); }

  static bool is_on() { return depth() > 0; }

 private:
  static int& depth() {
    static int living = 0;
    return living;
  }
};

}  // namespace miniapp
