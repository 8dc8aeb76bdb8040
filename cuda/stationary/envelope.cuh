// The arithmetic of one component at one lag, where nearly all work outside the solves is done.
// All of it needs whole warps.
#pragma once

#include <numbers>

#include "device_solver.hpp"
#include "runtime/warp.cuh"
#include "stationary/component.hpp"

namespace bochner::gpu {

/// exp(-d) for d >= 0 without a branch, in 10 double-precision instructions. The lanes of a warp
/// hold a table of 2^(-lane / 32), which leaves a short polynomial.
class Decay {
 public:
  /// Arguments count steps of the table: d times this.
  static constexpr double steps_per_unit = warp_size / std::numbers::ln2;

  __device__ Decay() : entry_(exp2(get_lane() * (-1.0 / warp_size))) {}

  /// For d = a b / steps_per_unit. Gives 0 below 2^-1000, and also for NaN.
  __device__ double operator()(double a, double b) const {
    constexpr double shift = 0x1.8p52;  // Leaves the nearest integer in the low word.
    constexpr double s = 1 / steps_per_unit;
    const double shifted = fma(a, b, shift);
    const double rest = fma(-a, b, shifted - shift);
    const int steps = __double2loint(shifted);
    const double entry = __shfl_sync(all_lanes, entry_, steps);
    const double power = __hiloint2double(
        __double2hiint(entry) - static_cast<int>(static_cast<unsigned>(steps) >> 5 << 20),
        __double2loint(entry));
    double series = s * s * s * s * s * s / 720;
    series = fma(series, rest, s * s * s * s * s / 120);
    series = fma(series, rest, s * s * s * s / 24);
    series = fma(series, rest, s * s * s / 6);
    series = fma(series, rest, s * s / 2);
    series = fma(series, rest, s);
    const double result = fma(power, series * rest, power);
    return bits(shifted) < bits(shift + 1000 * warp_size) ? result : 0;
  }

 private:
  /// Comparing these keeps the floating-point units free.
  __device__ static std::uint64_t bits(double value) { return __double_as_longlong(value); }

  double entry_;
};

__device__ inline Phasor make_phasor(double cycles) {
  Phasor phasor;
  sincospi(2 * cycles, &phasor.sin, &phasor.cos);
  return phasor;
}

__device__ inline Phasor compute_phasor(double frequency, double x) {
  return make_phasor(compute_phase(frequency, x));
}

__device__ inline Component make_component(const Items& items, int item, int c) {
  const Envelope envelope = items.problem(item).envelopes[c];
  const Coefficients at = items.coefficients(item);
  const Profile profile = make_profile(envelope, at.rate(c));
  // Decay would hide a rate that is not finite, so the variance carries the failure.
  const bool finite = isfinite((profile.decay1 + profile.decay2) * Decay::steps_per_unit);
  return {profile, finite ? at.variance(c) : NAN, envelope == Envelope::gaussian};
}

class GaussianEnvelope {
 public:
  __device__ GaussianEnvelope(const Profile& profile, Decay decay)
      : decay_(decay),
        square_(profile.decay2 * Decay::steps_per_unit),
        slope_(profile.derivative2) {}

  [[nodiscard]] __device__ double value(double lag) const { return decay_(lag, square_ * lag); }

  /// Adds the terms of one entry of W.
  __device__ void add(double weight, double lag, Phasor phase) {
    const double weighted = weight * value(lag);
    const double moment = weighted * lag;
    sums_.value_cos += weighted * phase.cos;
    sums_.derivative_cos += moment * lag * phase.cos;
    sums_.value_lag_sin += moment * phase.sin;
  }
  [[nodiscard]] __device__ ComponentSums sums() const {
    return {sums_.value_cos, sums_.derivative_cos * slope_, sums_.value_lag_sin};
  }

 private:
  Decay decay_;
  double square_, slope_;
  ComponentSums sums_{};
};

class GeneralEnvelope {
 public:
  __device__ GeneralEnvelope(const Profile& profile, Decay decay)
      : decay_(decay), profile_(profile) {}

  [[nodiscard]] __device__ double value(double lag) const {
    return exponential(fabs(lag)) * profile_.compute_value_factor(fabs(lag));
  }

  __device__ void add(double weight, double lag, Phasor phase) {
    const double weighted = weight * exponential(fabs(lag));
    const double value = weighted * profile_.compute_value_factor(fabs(lag));
    sums_.value_cos += value * phase.cos;
    sums_.derivative_cos += weighted * profile_.compute_derivative_factor(fabs(lag)) * phase.cos;
    sums_.value_lag_sin += value * lag * phase.sin;
  }
  [[nodiscard]] __device__ ComponentSums sums() const { return sums_; }

 private:
  [[nodiscard]] __device__ double exponential(double distance) const {
    return decay_(profile_.compute_decay(distance), Decay::steps_per_unit);
  }

  Decay decay_;
  Profile profile_;
  ComponentSums sums_{};
};

/// Calls body(envelope) with the cheapest form that is exact for the component.
template <class Body>
__device__ __forceinline__ void visit_envelope(const Component& component, Decay decay, Body body) {
  if (component.gaussian) {
    body(GaussianEnvelope(component.profile, decay));
  } else {
    body(GeneralEnvelope(component.profile, decay));
  }
}

__device__ inline ComponentSums warp_sum(const ComponentSums& sums) {
  return {warp_sum(sums.value_cos), warp_sum(sums.derivative_cos), warp_sum(sums.value_lag_sin)};
}

/// Stores the gradient of a component from the sums that the lanes of a warp hold.
__device__ inline void store_gradient(const Items& items, int item, int c, ComponentSums sums) {
  sums = warp_sum(sums);
  if (get_lane() == 0) {
    store_component_gradient(sums, c, items.coefficients(item), items.gradient(item));
  }
}

/// A lane's share of the sum of several warps' parts.
__device__ inline ComponentSums gather_partial_sums(const ComponentSums* parts, int count,
                                                    Index stride) {
  ComponentSums sums{};
  for (int part = get_lane(); part < count; part += warp_size) {
    sums += parts[part * stride];
  }
  return sums;
}

}  // namespace bochner::gpu
