#include "math/spline.hpp"

#include <algorithm>
#include <cmath>

namespace miniapp {

std::vector<Cubic> radial_spline(const std::vector<double>& values, double spacing, int l) {
  const std::size_t last = values.size() - 1;
  std::vector<double> y = values;
  if (l > 0) {
    for (std::size_t i = 1; i <= last; ++i) y[i] /= std::pow(static_cast<double>(i) * spacing, l);
    y[0] = (4 * y[1] - y[2]) / 3;  // An even parabola through the next two values gives the first.
  }

  // The slopes per piece solve s[i-1] + 4 s[i] + s[i+1] = 3 (y[i+1] - y[i-1]), by elimination.
  std::vector<double> slope(last + 1, 0.0);
  std::vector<double> ratio(last + 1, 0.0);
  for (std::size_t i = 1; i < last; ++i) {
    ratio[i] = 1 / (4 - ratio[i - 1]);
    slope[i] = (3 * (y[i + 1] - y[i - 1]) - slope[i - 1]) * ratio[i];
  }
  slope[last] = (3 * (y[last] - y[last - 1]) - slope[last - 1]) / (2 - ratio[last - 1]);
  for (std::size_t i = last - 1; i > 0; --i) slope[i] -= ratio[i] * slope[i + 1];

  std::vector<Cubic> pieces(last + 1);
  for (std::size_t i = 0; i < last; ++i) {
    const double rise = y[i + 1] - y[i];
    pieces[i] = {
        {y[i], slope[i], 3 * rise - 2 * slope[i] - slope[i + 1], slope[i] + slope[i + 1] - 2 * rise}};
  }
  return pieces;
}

std::vector<double> b_spline(const std::vector<Cubic>& spline) {
  std::vector<double> b;
  const auto add_knot = [&](const Cubic& piece, double t) {
    b.push_back((cubic_value(piece.c, t) - cubic_curvature(piece.c, t) / 6) / 6);
  };
  const std::size_t pieces = spline.size() - 1;
  add_knot(spline[1], 0);  // The mirror image keeps the slope at 0 exactly zero.
  for (std::size_t n = 0; n < pieces; ++n) add_knot(spline[n], 0);
  add_knot(spline[pieces - 1], 1);
  add_knot(spline[pieces - 1], 2);
  b.resize(b.size() + zero_piece_gap + 1);
  return b;
}

double evaluate(const std::vector<Cubic>& spline, double x) {
  const std::size_t piece = std::min(static_cast<std::size_t>(x), spline.size() - 1);
  return cubic_value(spline[piece].c, x - static_cast<double>(piece));
}

}  // namespace miniapp
