// Chooses the number of features of each component of an item, and locates points among the knots.
#pragma once

#include <algorithm>
#include <cmath>

#include "solver/evaluator.hpp"
#include "solver/streaming/feature_tables.hpp"

namespace bochner::streaming {

/// The rows of the state: the two right-hand sides, the basis functions, then one StateBlock per
/// component.
enum StateRow { ones_row, y_row, first_basis_row };

/// The truncation error of a component that spans the data, as a fraction of the minimum noise
/// variance. The bandwidth derivatives set these limits. The likelihood would tolerate much more.
inline constexpr double wide_truncation_error = 1e-11;
inline constexpr double narrow_truncation_error = 1e-8;

/// The consecutive rows of the state that belong to one component.
struct StateBlock {
  int table_index;
  int first_row;
  /// Part 0 is the features times the cosine. Unless the frequency is 0, part 1 is the features
  /// times the sine.
  int feature_count, part_count;
  /// Whether the kernel of the pairs within a block is evaluated from its formula. The features of
  /// a narrow component also cover those pairs.
  bool is_direct;
  double rate;
  /// The x of knot 0.
  double origin;

  [[nodiscard]] BOCHNER_HD int get_row_count() const { return feature_count * part_count; }
  [[nodiscard]] BOCHNER_HD bool is_narrow() const { return table_index == narrow_table_index; }
};

/// The knots of one component over one block of points.
class Knots {
 public:
  struct Location {
    /// Knot indices into the feature table.
    int incoming, outgoing;
    /// The distance from the nearest knot, in knots. The outgoing features are evaluated at
    /// -offset.
    double offset;
  };

  /// `previous_x` is the last x of the previous block, and `last_x` the last x of this block.
  BOCHNER_HD Knots(const StateBlock& state_block, const FeatureTable& feature_table,
                   double previous_x, double last_x)
      : feature_table_(feature_table),
        knots_per_x_(state_block.rate * feature_table.knots_per_length),
        origin_(state_block.origin),
        entry_knot_(state_block.is_narrow() ? 1 - feature_table.knot_count / 2.0
                                            : get_nearest_knot(previous_x)),
        exit_knot_(state_block.is_narrow() ? entry_knot_ : get_nearest_knot(last_x)) {}

  /// The number of knots that the block passes. Transition 0 is the identity.
  [[nodiscard]] BOCHNER_HD int get_transition_index() const {
    return feature_table_.clamp_knot(exit_knot_ - entry_knot_);
  }

  [[nodiscard]] BOCHNER_HD Location locate_point(double x) const {
    const double knot = get_nearest_knot(x);
    const double offset = std::fma(knots_per_x_, x - origin_, -knot);
    // Beyond 2^53 knots, the rounding error of x exceeds one knot.
    return {feature_table_.clamp_knot(knot - entry_knot_),
            feature_table_.clamp_knot(exit_knot_ - knot), std::fabs(offset) <= 1 ? offset : 0};
  }

 private:
  [[nodiscard]] BOCHNER_HD double get_nearest_knot(double x) const {
    return std::rint(knots_per_x_ * (x - origin_));
  }

  FeatureTable feature_table_;
  double knots_per_x_, origin_;
  double entry_knot_, exit_knot_;
};

/// The number of features that gives a relative error of `tolerance` for a Gaussian of any
/// lengthscale.
BOCHNER_HD int choose_wide_feature_count(double tolerance) {
  // The largest eigenvalue of the Gaussian, and the ratio of consecutive ones.
  constexpr double first_eigenvalue = 0.86;
  constexpr double eigenvalue_ratio = 8.5;
  int count = 0;
  for (double truncation_error = first_eigenvalue;
       truncation_error > tolerance && count < max_feature_count; ++count) {
    truncation_error /= eigenvalue_ratio;
  }
  return count;
}

/// The same for the narrow table and |u| <= `max_argument`. Exceeds `max_feature_count` if the
/// table is insufficient. The derivatives need one more feature than the value.
BOCHNER_HD int choose_narrow_feature_count(double tolerance, double max_argument) {
  int count = 1;
  for (double truncation_error = 1; truncation_error > tolerance && count <= max_feature_count;
       ++count) {
    truncation_error *= max_argument * max_argument / count;
  }
  return count;
}

/// `signal_to_noise` is the component's variance divided by the minimum noise variance.
BOCHNER_HD StateBlock make_state_block(const ProblemView& problem, Coefficients coefficients, int c,
                                       double signal_to_noise, double min_spacing,
                                       const FeatureTables& feature_tables) {
  const Envelope envelope = problem.envelopes[c];
  // Derivatives are divided by the rate, and their squares must be finite.
  constexpr double min_rate = 1e-30;
  const double rate = std::fmin(std::fmax(coefficients.rate(c), min_rate), max_envelope_rate);
  StateBlock state_block{
      static_cast<int>(envelope), 0,    0, coefficients.frequency(c) == 0 ? 1 : 2,
      signal_to_noise != 0,       rate, 0};
  if (signal_to_noise == 0 || make_profile(envelope, rate).cutoff_distance < min_spacing) {
    return state_block;
  }
  if (envelope != Envelope::gaussian) {
    state_block.feature_count = feature_tables[state_block.table_index].feature_count;
    return state_block;
  }
  const double half_span = (problem.x[problem.point_count - 1] - problem.x[0]) / 2;
  // The errors of intervals a lengthscale apart are independent, so they partly cancel.
  constexpr double max_interval_count = 1e3;
  const double averaging = std::sqrt(std::clamp(2 * rate * half_span, 1.0, max_interval_count));
  state_block.feature_count =
      choose_wide_feature_count(wide_truncation_error * averaging / signal_to_noise);
  const int narrow_count =
      choose_narrow_feature_count(narrow_truncation_error / signal_to_noise, rate * half_span);
  if (rate * half_span <= max_narrow_argument && narrow_count <= state_block.feature_count) {
    return {narrow_table_index,      0, narrow_count, state_block.part_count, false, rate,
            problem.x[0] + half_span};
  }
  return state_block;
}

/// Writes the `state_blocks` of one item, and returns the row count of its state.
template <class ThreadGroup>
BOCHNER_HD int choose_state_blocks(const ThreadGroup& group, const Items& items, int item,
                                   const FeatureTables& feature_tables, StateBlock* state_blocks) {
  const ProblemView& problem = items.problem(item);
  const Coefficients coefficients = items.coefficients(item);
  const double* x = problem.x;
  const double noise = coefficients.noise();
  constexpr double max_precision = 1e300;
  const double precision =
      std::fmin(group.max(problem.point_count,
                          [&](int i) { return 1 / (noise + problem.error_variance[i]); }),
                max_precision);
  const double min_spacing =
      1 / group.max(problem.point_count - 1, [&](int i) { return 1 / (x[i + 1] - x[i]); });
  // A search needs only the direction of the gradient. It optimises log variances, so the
  // derivatives of a negligible component do not matter. Other callers get accurate derivatives at
  // any variance.
  const bool is_search = items.batch.mean == MeanMode::fitted;
  group.for_each(problem.component_count, [&](int c) {
    constexpr double search_tolerance_factor = 30;
    constexpr double min_signal_to_noise = 0.01;
    const double ratio = coefficients.variance(c) * precision;
    const double signal_to_noise =
        is_search ? ratio / search_tolerance_factor : std::fmax(ratio, min_signal_to_noise);
    state_blocks[c] =
        make_state_block(problem, coefficients, c, signal_to_noise, min_spacing, feature_tables);
  });
  int row_count = first_basis_row + problem.basis_size;
  for (int c = 0; c < problem.component_count; ++c) {
    run_once(group, [&] { state_blocks[c].first_row = row_count; });
    row_count += state_blocks[c].get_row_count();
  }
  return row_count;
}

/// An upper bound on the result of choose_state_blocks.
inline int get_max_row_count(const ProblemView& problem) {
  constexpr int max_matern_feature_count = 4;
  int row_count = first_basis_row + problem.basis_size;
  for (int c = 0; c < problem.component_count; ++c) {
    row_count += 2 * (problem.envelopes[c] == Envelope::gaussian ? max_feature_count
                                                                 : max_matern_feature_count);
  }
  return row_count;
}

}  // namespace bochner::streaming
