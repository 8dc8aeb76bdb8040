// Evaluates gsm components on pairs of points. See kernel/gsm_components.hpp for the notation.
#pragma once

#include "cpu/panel_matrix.hpp"
#include "kernel/problem_view.hpp"

namespace bochner::cpu {

/// Points with the precomputed per-point factors of each gsm component. Padded to whole panels with
/// points whose cosines and sines are 0.
struct GsmPoints {
  double* data;
  int count;
  int padded_count;
  /// The first of `gsm_component_count` consecutive components.
  GsmComponent coefficients;
  int gsm_component_count;
  /// Null, or get_cache_size() doubles in which add_gsm_components stores envelopes for the
  /// gradient.
  double* envelope_cache = nullptr;

  [[nodiscard]] static constexpr Index get_storage_size(int padded_count, int gsm_component_count) {
    return gsm_component_count == 0
               ? 0
               : Index{padded_count} * (1 + drift_row_count + 3 * gsm_component_count) +
                     round_up(gsm_component_count, panel_height);
  }
  /// 0 if the envelopes would not fit in the CPU cache. At that size the factorisation dominates.
  [[nodiscard]] static constexpr Index get_cache_size(int padded_count, int gsm_component_count) {
    constexpr Index max_cache_size = Index{1} << 20;
    const Index size =
        PanelMatrix::get_triangle_size(padded_count / panel_height) * gsm_component_count;
    return size <= max_cache_size ? size : 0;
  }
  [[nodiscard]] PanelMatrix envelopes(int d) const {
    return {envelope_cache + PanelMatrix::get_triangle_size(padded_count / panel_height) * d};
  }
  [[nodiscard]] double* x() const { return data; }
  [[nodiscard]] double* table(int row) const { return data + Index{padded_count} * (1 + row); }
  /// u times the cosine of the phase.
  [[nodiscard]] double* cos(int d) const { return table(drift_row_count + 3 * d); }
  [[nodiscard]] double* sin(int d) const { return cos(d) + padded_count; }
  [[nodiscard]] double* v(int d) const { return sin(d) + padded_count; }
  [[nodiscard]] double& max_v(int d) const { return cos(gsm_component_count)[d]; }

  /// The sum of the variances of the gsm components at point `i`.
  [[nodiscard]] double get_total_variance(int i) const;
};

/// Fills `points` from `x` and from the drift table, whose rows are `stride` elements apart.
void prepare_gsm_points(const GsmPoints& points, const double* x, const double* table,
                        Index stride);

/// Adds the gsm components to one panel of `entries`: `panel_height` points of `rows`, starting at
/// `first_row`, against the first `width` points of `columns`, whose x must be ascending.
void add_gsm_components(const GsmPoints& rows, int first_row, const GsmPoints& columns, int width,
                        double* entries);

/// The number of panels that one task sums. It is constant, so that the summation order does not
/// depend on the thread count.
inline constexpr int panels_per_band = 16;

/// Writes the `gsm_coefficient_count` sums for compute_gsm_derivative, for one component and one
/// band of panels of W.
void sum_gsm_component(const GsmPoints& points, int component_index, PanelMatrix weights, int band,
                       double* sums);

}  // namespace bochner::cpu
