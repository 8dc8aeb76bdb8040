// A warp's work on the components of one item at evenly spaced lags.
#pragma once

#include "stationary/envelope.cuh"

namespace bochner::gpu {

/// A warp processes lags in tiles: lane l has the lags l, l + 32, ... of each.
inline constexpr int lags_per_lane = 8;
inline constexpr int lag_tile_size = lags_per_lane * warp_size;

/// first + i * step, for each i below count.
struct Lags {
  double first, step;
  int count;
};

/// A component's phases at the lags. They are integer multiples of the phase of one step, since
/// rounding each lag would add noise that an ill-conditioned matrix amplifies.
class LagPhases {
 public:
  __device__ LagPhases(const Lags& lags, double frequency)
      : first_phase_(compute_phase(frequency, lags.first)),
        phase_per_step_(compute_phase(frequency, lags.step)),
        lane_rotation_(compute_phasor(phase_per_step_, get_lane() * warp_size)) {}

  [[nodiscard]] __device__ Phasor get_phasor(int i) const {
    return make_phasor(first_phase_ + compute_phase(phase_per_step_, i));
  }

  /// The rotation over k * warp_size lags. It replaces a sincospi for all but one lag of a lane.
  [[nodiscard]] __device__ Phasor get_rotation(int k) const {
    return {__shfl_sync(all_lanes, lane_rotation_.cos, k),
            __shfl_sync(all_lanes, lane_rotation_.sin, k)};
  }

 private:
  double first_phase_, phase_per_step_;
  Phasor lane_rotation_;
};

class LagTile {
 public:
  __device__ LagTile(const Lags& lags, int first_index) : lags_(lags), first_index_(first_index) {}

  [[nodiscard]] __device__ const Lags& get_lags() const { return lags_; }
  [[nodiscard]] __device__ int get_index(int k) const {
    return first_index_ + k * warp_size + get_lane();
  }
  [[nodiscard]] __device__ bool has_lag(int k) const { return get_index(k) < lags_.count; }

  [[nodiscard]] __device__ bool is_beyond(double distance) const {
    const double first = get_lag(first_index_);
    const double last = get_lag(first_index_ + lag_tile_size - 1);
    return fmin(first, last) > distance || fmax(first, last) < -distance;
  }

  /// Calls visit(k, lag, phase) on all lanes, for each k that any of them has.
  template <class Visit>
  __device__ __forceinline__ void for_each_lag(const LagPhases& phases, Visit visit) const {
    const Phasor base = phases.get_phasor(get_index(0));
#pragma unroll
    for (int k = 0; k < lags_per_lane; ++k) {
      if (first_index_ + k * warp_size >= lags_.count) {
        break;
      }
      visit(k, get_lag(get_index(k)), k == 0 ? base : base.plus(phases.get_rotation(k)));
    }
  }

 private:
  [[nodiscard]] __device__ double get_lag(int i) const { return fma(i, lags_.step, lags_.first); }

  Lags lags_;
  int first_index_;
};

/// Adds the components first_component, first_component + component_stride, ... to a lane's values.
__device__ __forceinline__ void add_components(const Items& items, int item, const LagTile& tile,
                                               int first_component, int component_stride,
                                               double (&values)[lags_per_lane]) {
  const Coefficients coefficients = items.coefficients(item);
  const Decay decay;
  for (int c = first_component; c < coefficients.component_count; c += component_stride) {
    const Component component = make_component(items, item, c);
    if (tile.is_beyond(component.profile.cutoff_distance)) {
      continue;
    }
    const LagPhases phases(tile.get_lags(), coefficients.frequency(c));
    visit_envelope(component, decay, [&](auto envelope) {
      tile.for_each_lag(phases, [&](int k, double lag, Phasor phase) {
        values[k] += component.variance * phase.cos * envelope.value(lag);
      });
    });
  }
}

/// A lane's part of component c's sums over the lags from `first` to `end`. `weights` is as the
/// `sums` of compute_lag_gradient.
__device__ __forceinline__ ComponentSums sum_component(const Items& items, int item, int c,
                                                       const Lags& lags, int first, int end,
                                                       const double* weights, Decay decay) {
  const Component component = make_component(items, item, c);
  const LagPhases phases(lags, items.coefficients(item).frequency(c));
  ComponentSums sums;
  visit_envelope(component, decay, [&](auto envelope) {
    for (int first_index = first; first_index < end; first_index += lag_tile_size) {
      const LagTile tile(lags, first_index);
      if (!tile.is_beyond(component.profile.cutoff_distance)) {
        tile.for_each_lag(phases, [&](int k, double lag, Phasor phase) {
          envelope.add(tile.has_lag(k) ? weights[tile.get_index(k)] : 0, lag, phase);
        });
      }
    }
    sums = envelope.sums();
  });
  sums += sums;  // For the other triangle.
  return sums;
}

}  // namespace bochner::gpu
