#include "cpu/gsm_pairs.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/gsm_pairs.cpp"
#include <hwy/foreach_target.h>  // Before anything that includes highway.h.

#include "cpu/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace bochner::cpu::HWY_NAMESPACE {

/// The linear combination of `count` rows of the drift table, at the vector of points from `i`.
template <int count>
HWY_INLINE Vec evaluate_drift(const GsmPoints& points, int first_row, const double* drifts, int i) {
  Vec sum = splat(0);
  for (int k = 0; k < count; ++k) {
    sum = hn::MulAdd(splat(drifts[k]), load(points.table(first_row + k) + i), sum);
  }
  return sum;
}

void fill_gsm_points(const GsmPoints& points) {
  constexpr double log2e = std::numbers::log2e;
  for (int d = 0; d < points.gsm_component_count; ++d) {
    const GsmComponent component = points.coefficients[d];
    const Vec frequency = splat(component.frequency());
    Vec maximum = splat(0);
    for (int i = 0; i < points.padded_count; i += lane_count) {
      const Vec x = load(points.x() + i);
      const Vec log_amplitude =
          evaluate_drift<amplitude_drift_count>(points, 0, &component.amplitude_drift(0), i);
      const Vec log_bandwidth =
          evaluate_drift<bandwidth_drift_count>(points, 0, &component.bandwidth_drift(0), i);
      const Rotation phase =
          compute_rotation(1, hn::MulSub(frequency, x, hn::Round(frequency * x)) +
                                  evaluate_drift<frequency_drift_count>(
                                      points, first_phase_row, &component.frequency_drift(0), i));
      const Vec u = hn::IfThenElseZero(
          make_sequence(i) < splat(points.count),
          compute_exp2(hn::NegMulAdd(splat(0.5), log_bandwidth, log_amplitude) * splat(log2e)));
      const Vec v = compute_exp2(hn::MulSub(log_bandwidth, splat(-2 * log2e), splat(1)));
      store(u * phase.cos, points.cos(d) + i);
      store(u * phase.sin, points.sin(d) + i);
      store(v, points.v(d) + i);
      maximum = hn::Max(maximum, v);
    }
    points.max_v(d) = hn::GetLane(hn::MaxOfLanes(Tag(), maximum));
  }
}

/// The factors of one gsm component at a vector of points.
struct PointFactors {
  Vec x, cos, sin, v;
};

/// The arrays of one gsm component. Stores to the matrix cannot alias these copies of the pointers.
struct ComponentArrays {
  HWY_INLINE ComponentArrays(const GsmPoints& points, int d)
      : x(points.x()), cos(points.cos(d)), sin(points.sin(d)), v(points.v(d)) {}

  [[nodiscard]] HWY_INLINE PointFactors load_points(Index i) const {
    return {load(x + i), load(cos + i), load(sin + i), load(v + i)};
  }
  [[nodiscard]] HWY_INLINE PointFactors broadcast_point(Index i) const {
    return {splat(x[i]), splat(cos[i]), splat(sin[i]), splat(v[i])};
  }

  const double *x, *cos, *sin, *v;
};

/// In the notation of compute_gsm_derivative.
struct PairFactors {
  Vec t, q, cos;

  /// The base 2 exponent of the envelope is `curvature` * q.
  [[nodiscard]] HWY_INLINE Vec compute_envelope(Vec curvature) const {
    return hn::Sqrt(t) * compute_exp2(curvature * q);
  }
};

HWY_INLINE PairFactors make_pair_factors(const PointFactors& a, const PointFactors& b) {
  const Vec lag = a.x - b.x;
  const Vec t = splat(1) / (a.v + b.v);
  return {t, lag * lag * t, hn::MulAdd(a.cos, b.cos, a.sin * b.sin)};
}

void add_gsm_pairs(const GsmPoints& rows, int first_row, const GsmPoints& columns, int width,
                   double* entries) {
  const auto [min_x, max_x] =
      std::minmax_element(rows.x() + first_row, rows.x() + first_row + panel_height);
  for (int d = 0; d < rows.gsm_component_count; ++d) {
    const Profile profile = rows.coefficients[d].profile();
    const double cutoff_distance =
        profile.cutoff_distance * std::sqrt(rows.max_v(d) + columns.max_v(d));
    const Vec curvature = splat(-profile.decay2 * std::numbers::log2e);
    const Vec variance = splat(rows.coefficients[d].variance());
    const ComponentArrays column_arrays(columns, d);
    const double* x = column_arrays.x;
    // Starts at a tile boundary, because the gradient reads whole tiles of the cache.
    const Index first = (std::lower_bound(x, x + width, *min_x - cutoff_distance) - x) /
                        panel_height * panel_height;
    double* envelope_cache = rows.envelope_cache == nullptr
                                 ? nullptr
                                 : rows.envelopes(d).column(first_row / panel_height);
    const Index end = std::upper_bound(x, x + width, *max_x + cutoff_distance) - x;
    for (int i = 0; i < panel_height; i += lane_count) {
      PointFactors row_point = ComponentArrays(rows, d).load_points(first_row + i);
      row_point.cos *= variance;
      row_point.sin *= variance;
      for (Index j = first; j < end; ++j) {
        const PairFactors pair = make_pair_factors(row_point, column_arrays.broadcast_point(j));
        const Vec envelope = pair.compute_envelope(curvature);
        double* entry = entries + j * panel_height + i;
        store(hn::MulAdd(envelope, pair.cos, load(entry)), entry);
        if (envelope_cache != nullptr) {
          store(envelope, envelope_cache + j * panel_height + i);
        }
      }
    }
  }
}

/// The sums of compute_gsm_derivative, for a vector of points or as partial sums for one point.
struct PointSums {
  Vec amplitude, width, phase;
};

class GsmAccumulator {
 public:
  HWY_INLINE GsmAccumulator(const GsmPoints& points, int d)
      : points_(points),
        envelope_cache_(points.envelope_cache == nullptr ? PanelMatrix{} : points.envelopes(d)),
        arrays_(points, d),
        profile_(points.coefficients[d].profile()),
        cutoff_distance_(profile_.cutoff_distance * std::sqrt(2 * points.max_v(d))) {}

  HWY_INLINE void add_band(PanelMatrix weights, PanelRange band) {
    constexpr int vectors_per_panel = panel_height / lane_count;
    std::array<PointSums, std::size_t{panels_per_band} * vectors_per_panel> rows{};
    const auto is_within_cutoff = [&](int panel, int block) {
      const double* x = arrays_.x;
      return x[Index{block + 1} * panel_height - 1] >=
             x[Index{panel} * panel_height] - cutoff_distance_;
    };
    for (int block = 0; block < band.end; ++block) {
      const int first = std::max(block, band.first);
      if (!is_within_cutoff(first, block)) {
        continue;
      }
      std::array<PointSums, panel_height> columns{};
      for (int p = first; p < band.end && is_within_cutoff(p, block); ++p) {
        for (int i = 0; i < vectors_per_panel; ++i) {
          add_tile(weights, p * panel_height + i * lane_count, block * panel_height,
                   rows[(p - band.first) * vectors_per_panel + i], columns);
        }
      }
      add_columns(block * panel_height, columns);
    }
    for (int i = 0; i < (band.end - band.first) * vectors_per_panel; ++i) {
      add_points(band.first * panel_height + i * lane_count, rows[i]);
    }
  }

  HWY_INLINE void store_sums(double* sums) const {
    for (int i = 0; i < gsm_coefficient_count; ++i) {
      sums[i] = sum_lanes(sums_[i]);
    }
  }

 private:
  HWY_INLINE GsmComponentView<Vec> sums() { return {sums_.data()}; }

  HWY_INLINE void add_tile(PanelMatrix matrix, int first_row, int first_column, PointSums& rows,
                           std::array<PointSums, panel_height>& columns) {
    const double* weights = &matrix(first_row, first_column);
    const double* envelope_cache =
        envelope_cache_.data == nullptr ? nullptr : &envelope_cache_(first_row, first_column);
    const ComponentArrays arrays = arrays_;
    const PointFactors row_point = arrays.load_points(first_row);
    const Vec curvature = splat(-profile_.decay2 * std::numbers::log2e);
    const Vec rate_squared = splat(2 * profile_.decay2);
    PointSums row = rows;
    Vec rate_sum = sums().rate();
    for (Index j = 0; j < panel_height; ++j) {
      const PointFactors column_point = arrays.broadcast_point(first_column + j);
      const PairFactors pair = make_pair_factors(row_point, column_point);
      const Vec weighted = load(weights + j * panel_height) *
                           (envelope_cache == nullptr ? pair.compute_envelope(curvature)
                                                      : load(envelope_cache + j * panel_height));
      const Vec amplitude = weighted * pair.cos;
      const Vec width = amplitude * (pair.t * hn::MulSub(rate_squared, pair.q, splat(1)));
      const Vec phase =
          weighted * hn::MulSub(row_point.sin, column_point.cos, row_point.cos * column_point.sin);
      rate_sum = hn::MulAdd(amplitude, pair.q, rate_sum);
      row = {row.amplitude + amplitude, row.width + width, row.phase - phase};
      PointSums& column = columns[j];
      column = {column.amplitude + amplitude, column.width + width, column.phase + phase};
    }
    rows = row;
    sums().rate() = rate_sum;
  }

  HWY_INLINE void add_columns(int first, const std::array<PointSums, panel_height>& columns) {
    std::array<double, panel_height> amplitude{};
    std::array<double, panel_height> width{};
    std::array<double, panel_height> phase{};
    for (int j = 0; j < panel_height; ++j) {
      amplitude[j] = sum_lanes(columns[j].amplitude);
      width[j] = sum_lanes(columns[j].width);
      phase[j] = sum_lanes(columns[j].phase);
    }
    for (int j = 0; j < panel_height; j += lane_count) {
      add_points(first + j, {load(&amplitude[j]), load(&width[j]), load(&phase[j])});
    }
  }

  HWY_INLINE void add_points(int first, const PointSums& point_sums) {
    const auto add = [&](Vec& sum, Vec value, const double* row)
                         HWY_ATTR { sum = hn::MulAdd(value, load(row + first), sum); };
    sums().variance() += point_sums.amplitude;
    add(sums().frequency(), point_sums.phase, points_.x());
    for (int k = 0; k < frequency_drift_count; ++k) {
      add(sums().frequency_drift(k), point_sums.phase, points_.table(first_phase_row + k));
    }
    for (int k = 0; k < amplitude_drift_count; ++k) {
      add(sums().amplitude_drift(k), point_sums.amplitude, points_.table(k));
    }
    const Vec bandwidth_sum =
        hn::MulAdd(load(arrays_.v + first), point_sums.width, point_sums.amplitude * splat(0.5));
    for (int k = 0; k < bandwidth_drift_count; ++k) {
      add(sums().bandwidth_drift(k), bandwidth_sum, points_.table(k));
    }
  }

  const GsmPoints& points_;
  PanelMatrix envelope_cache_;
  ComponentArrays arrays_;
  Profile profile_;
  double cutoff_distance_;
  std::array<Vec, gsm_coefficient_count> sums_{};
};

void sum_gsm_pairs(const GsmPoints& points, int component_index, PanelMatrix weights,
                   PanelRange band, double* sums) {
  GsmAccumulator accumulator(points, component_index);
  accumulator.add_band(weights, band);
  accumulator.store_sums(sums);
}

}  // namespace bochner::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace bochner::cpu {

HWY_EXPORT(fill_gsm_points);
HWY_EXPORT(add_gsm_pairs);
HWY_EXPORT(sum_gsm_pairs);

double GsmPoints::get_total_variance(int i) const {
  double sum = 0;
  for (int d = 0; d < gsm_component_count; ++d) {
    sum += coefficients[d].variance() * (cos(d)[i] * cos(d)[i] + sin(d)[i] * sin(d)[i]) /
           std::sqrt(2 * v(d)[i]);
  }
  return sum;
}

void prepare_gsm_points(const GsmPoints& points, const double* x, const double* table,
                        Index stride) {
  const auto copy_padded = [&](const double* source, double* destination) {
    std::fill(std::copy_n(source, points.count, destination), destination + points.padded_count,
              source[points.count - 1]);
  };
  copy_padded(x, points.x());
  for (int row = 0; row < drift_row_count; ++row) {
    copy_padded(table + row * stride, points.table(row));
  }
  HWY_DYNAMIC_DISPATCH(fill_gsm_points)(points);
}

void add_gsm_components(const GsmPoints& rows, int first_row, const GsmPoints& columns, int width,
                        double* entries) {
  HWY_DYNAMIC_DISPATCH(add_gsm_pairs)(rows, first_row, columns, width, entries);
}

void sum_gsm_component(const GsmPoints& points, int component_index, PanelMatrix weights, int band,
                       double* sums) {
  const int first = band * panels_per_band;
  const PanelRange range{first,
                         std::min(first + panels_per_band, points.padded_count / panel_height)};
  HWY_DYNAMIC_DISPATCH(sum_gsm_pairs)(points, component_index, weights, range, sums);
}

}  // namespace bochner::cpu
#endif
