// Tabulated state-space features of the envelopes.
//
// In units of its lengthscale, an envelope is the impulse response k(t) = c' exp(A t) b of a small
// linear system. If the distance between two points is split as t + d + s, then
//
//   k(t + d + s) = [c' exp(A t)] exp(A d) [exp(A s) b]
//
// The factors are the incoming features, the transition and the outgoing features. The split points
// are rounded to evenly spaced knots, so a transition is a table lookup, and is the identity until
// x passes a knot.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "kernel/coefficients.hpp"

namespace bochner::streaming {

/// The length of the Taylor series about each knot.
inline constexpr int series_term_count = 8;
inline constexpr int max_feature_count = 20;

/// The incoming features, and the outgoing features of k(t), t k(t) and t k'(t).
enum FeatureKind { incoming, outgoing, outgoing_lag, outgoing_derivative, feature_kind_count };

/// There is one table for each Envelope, followed by the narrow table, whose features are exp(-u^2
/// / 2) u^n / sqrt(n!). Their products sum to a Gaussian for every pair of points, so it has no
/// transitions and only incoming features, at knots on both sides of 0.
inline constexpr int narrow_table_index = 4;
inline constexpr int feature_table_count = 5;
/// The maximum |u| in the narrow table.
inline constexpr double max_narrow_argument = 1.5;

/// A view of one table in host or device memory.
struct FeatureTable {
  /// The number of features, and the number of doubles in a padded row of them.
  int feature_count, row_stride;
  /// The last knot represents all larger distances, and its entries are 0.
  int knot_count;
  int knots_per_length;
  /// Indexed by FeatureKind, knot, power of the offset in knots, and feature.
  const double* series;
  /// Indexed by the number of knots passed, column and row.
  const double* transitions;

  [[nodiscard]] BOCHNER_HD int clamp_knot(double knot) const {
    return knot >= 0 && knot < knot_count ? static_cast<int>(knot) : knot_count - 1;
  }
  [[nodiscard]] BOCHNER_HD const double* get_series(FeatureKind kind, int knot) const {
    return series + (Index{kind} * knot_count + knot) * series_term_count * row_stride;
  }
  [[nodiscard]] BOCHNER_HD double evaluate_feature(FeatureKind kind, int knot, double offset,
                                                   int k) const {
    const double* terms = get_series(kind, knot) + k;
    double sum = 0;
    for (int power = series_term_count - 1; power >= 0; --power) {
      sum = sum * offset + terms[power * row_stride];
    }
    return sum;
  }
  [[nodiscard]] BOCHNER_HD double transition(int knot, int row, int column) const {
    return transitions[(knot * feature_count + column) * feature_count + row];
  }
};

using FeatureTables = std::array<FeatureTable, feature_table_count>;

struct FeatureTableData {
  FeatureTable dimensions;
  std::vector<double> series = {}, transitions = {};

  /// `get_pointer` maps a vector to a pointer to its elements, on the host or a device.
  template <class GetPointer>
  [[nodiscard]] FeatureTable get_view(GetPointer get_pointer) const {
    FeatureTable feature_table = dimensions;
    feature_table.series = get_pointer(series);
    feature_table.transitions = get_pointer(transitions);
    return feature_table;
  }
};

/// Computed on first use, which takes a few milliseconds.
const FeatureTableData& get_feature_table_data(int index);

/// Adds the tables that `envelopes` may need to `feature_tables`, unless they are already present.
template <class GetPointer>
void add_feature_tables(std::span<const Envelope> envelopes, GetPointer get_pointer,
                        FeatureTables& feature_tables) {
  const auto add_table = [&](int index) {
    if (feature_tables[index].series == nullptr) {
      feature_tables[index] = get_feature_table_data(index).get_view(get_pointer);
    }
  };
  for (const Envelope envelope : envelopes) {
    add_table(static_cast<int>(envelope));
    if (envelope == Envelope::gaussian) {
      add_table(narrow_table_index);
    }
  }
}

}  // namespace bochner::streaming
