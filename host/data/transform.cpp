#include "data/transform.hpp"

#include <fmt/format.h>

#include <cmath>

#include "bochner/error.hpp"

namespace bochner {

Series apply_transform(Series series, Transform transform) {
  for (std::size_t i = 0; transform == Transform::log && i < series.y.size(); ++i) {
    if (series.y[i] <= 0) {
      throw InputError(
          fmt::format("the model is of log y, which requires y > 0, got y = {}", series.y[i]));
    }
    if (!series.yerr.empty()) {
      series.yerr[i] /= series.y[i];
    }
    series.y[i] = std::log(series.y[i]);
  }
  return series;
}

}  // namespace bochner
