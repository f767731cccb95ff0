#include "math/box.hpp"

#include "core/require.hpp"

namespace miniapp {

void validate_box(const Cell& box) {
  for (int row = 0; row < 3; ++row) {
    const bool periodic = box[row][row] != 0;
    require(!periodic || (box[row][row] > 0 && std::isfinite(box[row][row])),
            "the box's diagonal must be positive, or zero where not periodic");
    for (int column = 0; column < 3; ++column) {
      const double value = box[row][column];
      require(column <= row || value == 0, "the box must be lower triangular, with one vector per row");
      require(periodic ? std::isfinite(value) : value == 0, "row ", row,
              " of the box must be finite with a positive diagonal, or all zero");
    }
  }
}

}  // namespace miniapp
