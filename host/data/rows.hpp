// Row operations on all columns of a series.
#pragma once

#include "bochner/series.hpp"

namespace bochner {

inline void append_row(Series& destination, const Series& source, std::size_t row) {
  destination.x.push_back(source.x[row]);
  destination.y.push_back(source.y[row]);
  if (!source.yerr.empty()) {
    destination.yerr.push_back(source.yerr[row]);
  }
  destination.regressors.resize(source.regressors.size());
  for (std::size_t r = 0; r < source.regressors.size(); ++r) {
    destination.regressors[r].push_back(source.regressors[r][row]);
  }
}

/// The rows for which predicate(row) is true. It is called once for each row, in order.
template <class Predicate>
Series filter_rows(const Series& data, Predicate predicate) {
  Series result;
  for (std::size_t row = 0; row < data.x.size(); ++row) {
    if (predicate(row)) {
      append_row(result, data, row);
    }
  }
  return result;
}

inline Series slice_rows(const Series& data, std::size_t first, std::size_t end) {
  return filter_rows(data, [&](std::size_t row) { return first <= row && row < end; });
}

}  // namespace bochner
