// Evaluates the stationary kernel on pairs of arbitrary points, one panel at a time.
#pragma once

#include "kernel/problem_view.hpp"

namespace bochner::cpu {

/// Points with the precomputed cosine and sine of each component's phase, so that loops over pairs
/// evaluate neither. Padded to whole panels with points whose cosines and sines are 0.
struct Points {
  double* data;
  int count;
  int padded_count;

  [[nodiscard]] static constexpr Index get_storage_size(int padded_count, int component_count) {
    return Index{padded_count} * (1 + 2 * component_count);
  }
  [[nodiscard]] double* x() const { return data; }
  [[nodiscard]] double* cos(int c) const { return data + Index{padded_count} * (1 + 2 * c); }
  [[nodiscard]] double* sin(int c) const { return cos(c) + padded_count; }
};

/// Fills `points` from the first `points.count` values of `x`.
void prepare_points(Points points, const double* x, Coefficients coefficients);

/// One panel of a matrix: `panel_height` points of `rows`, starting at `first_row`, against the
/// first `width` points of `columns`, whose x must be ascending.
struct PairPanel {
  Points rows;
  int first_row;
  Points columns;
  int width;
  double* entries;
};

/// Adds the stationary kernel to `panel.entries`.
void add_stationary_components(const PairPanel& panel, const Envelope* envelopes,
                               Coefficients coefficients);

/// Adds to the sums of each component. `panel.entries` holds W, and each entry is counted twice.
void sum_stationary_components(const PairPanel& panel, const Envelope* envelopes,
                               Coefficients coefficients, ComponentSums* sums);

}  // namespace bochner::cpu
