// Computes the features, the kernel and the gradient sums of one component on one block of points.
// Highway includes this file once for each instruction set, which requires this form of include
// guard.
#if defined(BOCHNER_STREAMING_STATE_BLOCK_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef BOCHNER_STREAMING_STATE_BLOCK_INL
#undef BOCHNER_STREAMING_STATE_BLOCK_INL
#else
#define BOCHNER_STREAMING_STATE_BLOCK_INL
#endif

#include "cpu/simd-inl.hpp"
#include "solver/streaming/workspace.hpp"

HWY_BEFORE_NAMESPACE();
namespace bochner::cpu::HWY_NAMESPACE {

/// For a workspace of one item. The first column of `workspace.phasors` must hold the block's x.
class ComponentBlock {
 public:
  using Matrix = streaming::Matrix;

  ComponentBlock(const streaming::StreamingWorkspace& workspace, int block, int c)
      : state_block_(workspace.state_block(0, c)),
        feature_table_(workspace.feature_tables[state_block_.table_index]),
        knots_(workspace.get_block(0, block).get_knots(state_block_, workspace.feature_tables)),
        envelope_(workspace.problem(0).envelopes[c]),
        variance_(workspace.coefficients(0).variance(c)),
        frequency_(workspace.coefficients(0).frequency(c)),
        block_size_(workspace.plan.block_size),
        x_(workspace.phasors.column(0, 0)),
        cos_(workspace.cosines(0, c)),
        sin_(workspace.sines(0, c)) {}

  void write_phasors() const {
    for (int i = 0; i < block_size_; i += lane_count) {
      const Rotation rotation = frequency_ == 0 ? Rotation{splat(1), splat(0)}
                                                : compute_rotation(frequency_, load(x_ + i));
      store(rotation.cos, cos_ + i);
      store(rotation.sin, sin_ + i);
    }
  }

  /// `destination` must be zero-initialised.
  template <streaming::FeatureKind kind>
  void write_features(const Matrix destination) const {
    const ComponentBlock self = *this;  // The stores cannot alias a local copy.
    self.for_each_vector<kind>([&](int i, int k, int knot, Vec offset, Mask mask) HWY_ATTR {
      const Vec features = self.evaluate_features(kind, knot, k, offset);
      const double scale = kind == streaming::incoming ? 1 : self.variance_;
      double* entries = destination.column(0, i) + self.state_block_.first_row + k;
      hn::BlendedStore(features * splat(scale * self.cos_[i]), mask, Tag(), entries);
      if (self.state_block_.part_count == 2) {
        hn::BlendedStore(features * splat(scale * self.sin_[i]), mask, Tag(),
                         entries + self.state_block_.feature_count);
      }
    });
  }

  void add_kernel(const Matrix lower) const {
    const Vec variance = splat(variance_);
    visit_envelope(
        envelope_, state_block_.rate, [&](auto evaluator, double cutoff_distance) HWY_ATTR {
          for_each_pair(
              lower, cutoff_distance, [=](double* entries, Vec lag, Rotation rotation) HWY_ATTR {
                store(hn::MulAdd(
                          evaluator.apply_value_factor(evaluator.compute_exponential(lag), lag),
                          variance * rotation.cos, load(entries)),
                      entries);
              });
        });
  }

  [[nodiscard]] ComponentSums compute_block_sums(const Matrix lower) const {
    ComponentSums sums{};
    visit_envelope(
        envelope_, state_block_.rate, [&](auto evaluator, double cutoff_distance) HWY_ATTR {
          for_each_pair(lower, cutoff_distance,
                        [&](const double* entries, Vec lag, Rotation rotation) HWY_ATTR {
                          evaluator.accumulate(load(entries) * evaluator.compute_exponential(lag),
                                               lag, rotation);
                        });
          sums = evaluator.get_doubled_sums();
        });
    return sums;
  }

  [[nodiscard]] ComponentSums compute_cross_block_sums(const Matrix product) const {
    Vec value = splat(0), derivative = splat(0), lag = splat(0);
    for_each_vector<streaming::outgoing>([&](int i, int k, int knot, Vec offset,
                                             Mask mask) HWY_ATTR {
      const double* entries = product.column(0, i) + state_block_.first_row + k;
      const Vec cos_part = hn::IfThenElseZero(mask, load(entries));
      const Vec sin_part =
          state_block_.part_count == 2
              ? hn::IfThenElseZero(mask, load(entries + state_block_.feature_count))
              : splat(0);
      const Vec in_phase = hn::MulAdd(cos_part, splat(cos_[i]), sin_part * splat(sin_[i]));
      const Vec quadrature = hn::MulSub(sin_part, splat(cos_[i]), cos_part * splat(sin_[i]));
      value = hn::MulAdd(in_phase, evaluate_features(streaming::outgoing, knot, k, offset), value);
      derivative = hn::MulAdd(
          in_phase, evaluate_features(streaming::outgoing_derivative, knot, k, offset), derivative);
      lag =
          hn::MulAdd(quadrature, evaluate_features(streaming::outgoing_lag, knot, k, offset), lag);
    });
    return streaming::compute_cross_block_sums(
        state_block_, {sum_lanes(value), sum_lanes(derivative), sum_lanes(lag)});
  }

 private:
  using Mask = hn::Mask<Tag>;

  [[nodiscard]] HWY_INLINE Vec evaluate_features(streaming::FeatureKind kind, int knot, int k,
                                                 Vec offset) const {
    const double* terms = feature_table_.get_series(kind, knot) + k;
    Vec sum = load(terms + (streaming::series_term_count - 1) * feature_table_.row_stride);
#pragma GCC unroll 8
    for (int power = streaming::series_term_count - 2; power >= 0; --power) {
      sum = hn::MulAdd(sum, offset, load(terms + power * feature_table_.row_stride));
    }
    return sum;
  }

  /// Calls body(point, first_feature, knot, offset, mask) for each vector of features of each point
  /// within the cutoff distance of the block boundary.
  template <streaming::FeatureKind kind, class Body>
  HWY_INLINE void for_each_vector(const Body& body) const {
    constexpr bool is_incoming = kind == streaming::incoming;
    for (int step = 0; step < block_size_; ++step) {
      const int i = is_incoming ? step : block_size_ - 1 - step;
      const streaming::Knots::Location location = knots_.locate_point(x_[i]);
      const int knot = is_incoming ? location.incoming : location.outgoing;
      if (knot == feature_table_.knot_count - 1) {
        break;
      }
      for (int k = 0; k < state_block_.feature_count; k += lane_count) {
        body(i, k, knot, splat(is_incoming ? location.offset : -location.offset),
             hn::FirstN(Tag(), state_block_.feature_count - k));
      }
    }
  }

  /// Calls body(entries, lag, rotation) for each vector of pairs that is within `cutoff_distance`
  /// and not entirely above the diagonal.
  template <class Body>
  HWY_INLINE void for_each_pair(const Matrix lower, double cutoff_distance,
                                const Body& body) const {
    const double* x = x_;
    const double* cos = cos_;
    const double* sin = sin_;
    for (int i = 0, first = 0; i < block_size_; i += lane_count) {
      while (x[i] - x[first] > cutoff_distance) {
        ++first;
      }
      const Vec x_i = load(x + i);
      const Vec cos_i = load(cos + i);
      const Vec sin_i = load(sin + i);
      for (int j = first; j < i + lane_count; ++j) {
        const Rotation rotation{hn::MulAdd(cos_i, splat(cos[j]), sin_i * splat(sin[j])),
                                hn::MulSub(sin_i, splat(cos[j]), cos_i * splat(sin[j]))};
        body(lower.column(0, j) + i, x_i - splat(x[j]), rotation);
      }
    }
  }

  streaming::StateBlock state_block_;
  streaming::FeatureTable feature_table_;
  streaming::Knots knots_;
  Envelope envelope_;
  double variance_, frequency_;
  int block_size_;
  const double* x_;
  double* cos_;
  double* sin_;
};

}  // namespace bochner::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
