#include "cpu/pairs.hpp"

#include <algorithm>
#include <utility>

#include "cpu/panel_matrix.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/pairs.cpp"
#include <hwy/foreach_target.h>  // Before anything that includes highway.h.

#include "cpu/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace bochner::cpu::HWY_NAMESPACE {

void fill_points(Points points, const double* x, Coefficients coefficients) {
  std::copy_n(x, points.count, points.x());
  std::fill(points.x() + points.count, points.x() + points.padded_count, x[points.count - 1]);
  for (int c = 0; c < coefficients.component_count; ++c) {
    for (int i = 0; i < points.padded_count; i += lane_count) {
      const Rotation rotation = compute_rotation(coefficients.frequency(c), load(points.x() + i));
      const auto is_point = make_sequence(i) < splat(points.count);
      store(hn::IfThenElseZero(is_point, rotation.cos), points.cos(c) + i);
      store(hn::IfThenElseZero(is_point, rotation.sin), points.sin(c) + i);
    }
  }
}

/// Calls body(entries, lag, rotation) for each vector of pairs within `cutoff_distance`, with the
/// rotation of component `c`.
template <class Body>
HWY_INLINE void for_each_pair(const PairPanel& panel, int c, double cutoff_distance,
                              const Body& body) {
  const double* row_x = panel.rows.x() + panel.first_row;
  const double* x = panel.columns.x();
  const auto [min_x, max_x] = std::minmax_element(row_x, row_x + panel_height);
  const double lower = *min_x - cutoff_distance;
  const double upper = *max_x + cutoff_distance;
  const Index first = lower <= x[0] ? 0 : std::lower_bound(x, x + panel.width, lower) - x;
  const Index end =
      upper >= x[panel.width - 1] ? panel.width : std::upper_bound(x, x + panel.width, upper) - x;

  const double* cos = panel.columns.cos(c);
  const double* sin = panel.columns.sin(c);
  for (int i = 0; i < panel_height; i += lane_count) {
    const Vec x_i = load(row_x + i);
    const Vec cos_i = load(panel.rows.cos(c) + panel.first_row + i);
    const Vec sin_i = load(panel.rows.sin(c) + panel.first_row + i);
    double* entries = panel.entries + i;
    for (Index j = first; j < end; ++j) {
      const Rotation rotation{hn::MulAdd(cos_i, splat(cos[j]), sin_i * splat(sin[j])),
                              hn::MulSub(sin_i, splat(cos[j]), cos_i * splat(sin[j]))};
      body(entries + j * panel_height, x_i - splat(x[j]), rotation);
    }
  }
}

void add_pairs(const PairPanel& panel, const Envelope* envelopes, Coefficients coefficients) {
  for (int c = 0; c < coefficients.component_count; ++c) {
    const Vec variance = splat(coefficients.variance(c));
    visit_envelope(
        envelopes[c], coefficients.rate(c), [&](auto evaluator, double cutoff_distance) HWY_ATTR {
          for_each_pair(
              panel, c, cutoff_distance, [=](double* entries, Vec lag, Rotation rotation) HWY_ATTR {
                store(hn::MulAdd(
                          evaluator.apply_value_factor(evaluator.compute_exponential(lag), lag),
                          variance * rotation.cos, load(entries)),
                      entries);
              });
        });
  }
}

void sum_pairs(const PairPanel& panel, const Envelope* envelopes, Coefficients coefficients,
               ComponentSums* sums) {
  for (int c = 0; c < coefficients.component_count; ++c) {
    visit_envelope(
        envelopes[c], coefficients.rate(c), [&](auto evaluator, double cutoff_distance) HWY_ATTR {
          for_each_pair(panel, c, cutoff_distance,
                        [&](const double* entries, Vec lag, Rotation rotation) HWY_ATTR {
                          evaluator.accumulate(load(entries) * evaluator.compute_exponential(lag),
                                               lag, rotation);
                        });
          sums[c] += evaluator.get_doubled_sums();
        });
  }
}

}  // namespace bochner::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace bochner::cpu {

HWY_EXPORT(fill_points);
HWY_EXPORT(add_pairs);
HWY_EXPORT(sum_pairs);

void prepare_points(Points points, const double* x, Coefficients coefficients) {
  HWY_DYNAMIC_DISPATCH(fill_points)(points, x, coefficients);
}

void add_stationary_components(const PairPanel& panel, const Envelope* envelopes,
                               Coefficients coefficients) {
  HWY_DYNAMIC_DISPATCH(add_pairs)(panel, envelopes, coefficients);
}

void sum_stationary_components(const PairPanel& panel, const Envelope* envelopes,
                               Coefficients coefficients, ComponentSums* sums) {
  HWY_DYNAMIC_DISPATCH(sum_pairs)(panel, envelopes, coefficients, sums);
}

}  // namespace bochner::cpu
#endif
