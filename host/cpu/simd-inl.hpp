// SIMD vectors of doubles, and the elementary functions of the kernel on them. Highway includes
// this file once for each instruction set, which requires this form of include guard.
#if defined(BOCHNER_SIMD_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef BOCHNER_SIMD_INL
#undef BOCHNER_SIMD_INL
#else
#define BOCHNER_SIMD_INL
#endif

#include <hwy/highway.h>

#include <array>
#include <numbers>

#include "kernel/coefficients.hpp"

HWY_BEFORE_NAMESPACE();
namespace bochner::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using Tag = hn::CappedTag<double, 8>;
using Vec = hn::Vec<Tag>;
inline constexpr int lane_count = hn::MaxLanes(Tag());

HWY_INLINE Vec splat(double value) { return hn::Set(Tag(), value); }
HWY_INLINE Vec load(const double* source) { return hn::LoadU(Tag(), source); }
HWY_INLINE void store(Vec value, double* destination) { hn::StoreU(value, Tag(), destination); }
HWY_INLINE Vec make_sequence(double first) { return hn::Iota(Tag(), 0) + splat(first); }
HWY_INLINE double sum_lanes(Vec value) { return hn::GetLane(hn::SumOfLanes(Tag(), value)); }

/// sign^k scale^n / n! for n = first + stride k: the Taylor series of exp, cos and sin.
template <int count>
constexpr std::array<double, count> make_taylor_series(long double scale, int first, int stride,
                                                       int sign) {
  std::array<double, count> series{};
  long double term = 1;
  for (int n = 0, k = 0; k < count; ++n) {
    if (n == first + stride * k) {
      series[k++] = static_cast<double>(term);
      term *= sign;
    }
    term *= scale / (n + 1);
  }
  return series;
}

/// Evaluates the even and odd powers in separate dependency chains, which halves the latency.
template <std::size_t count>
HWY_INLINE Vec evaluate_polynomial(const std::array<double, count>& series, Vec x) {
  const Vec square = x * x;
  Vec high = splat(series[count - 1]);
  Vec low = splat(series[count - 2]);
#pragma GCC unroll 16
  for (int k = count - 3; k >= 0; --k) {
    Vec& chain = (count - k) % 2 == 1 ? high : low;
    chain = hn::MulAdd(chain, square, splat(series[k]));
  }
  return count % 2 == 1 ? hn::MulAdd(low, x, high) : hn::MulAdd(high, x, low);
}

/// Adding this to a small number stores its nearest integer in the low bits of the mantissa.
inline constexpr double rounding_shift = 0x1.8p52;

/// 2^t for t < 1000, in half the operations of a general exp. Never returns a subnormal.
HWY_INLINE Vec compute_exp2(Vec t) {
  static constexpr auto series = make_taylor_series<13>(std::numbers::ln2_v<long double>, 0, 1, 1);
  const hn::RebindToSigned<Tag> bits;
  constexpr double min_exponent = -1000;
  const Vec bounded = hn::Max(t, splat(min_exponent));
  const Vec shifted = bounded + splat(rounding_shift);
  const Vec fraction = evaluate_polynomial(series, bounded - (shifted - splat(rounding_shift)));
  return hn::BitCast(Tag(),
                     hn::BitCast(bits, fraction) + hn::ShiftLeft<52>(hn::BitCast(bits, shifted)));
}

struct Rotation {
  Vec cos, sin;
};

/// The cosine and sine of 2 pi (frequency x + start), for |start| <= 1.
HWY_INLINE Rotation compute_rotation(double frequency, Vec x, double start = 0) {
  constexpr long double radians_per_cycle = 2 * std::numbers::pi_v<long double>;
  static constexpr auto cosine = make_taylor_series<11>(radians_per_cycle, 0, 2, -1);
  static constexpr auto sine = make_taylor_series<11>(radians_per_cycle, 1, 2, -1);
  const hn::RebindToSigned<Tag> bits;
  const Vec cycles =
      hn::MulSub(splat(frequency), x, hn::Round(splat(frequency) * x)) + splat(start);
  // Each half cycle that is subtracted negates both results.
  const Vec half_cycles = cycles + cycles + splat(rounding_shift);
  const Vec sign = hn::BitCast(Tag(), hn::ShiftLeft<63>(hn::BitCast(bits, half_cycles)));
  const Vec remainder = hn::NegMulAdd(splat(0.5), half_cycles - splat(rounding_shift), cycles);
  const Vec square = remainder * remainder;
  return {hn::Xor(evaluate_polynomial(cosine, square), sign),
          hn::Xor(evaluate_polynomial(sine, square) * remainder, sign)};
}

/// Evaluates a component's Profile on vectors of lags, and accumulates its ComponentSums.
template <bool gaussian>
class EnvelopeEvaluator {
 public:
  HWY_INLINE explicit EnvelopeEvaluator(const Profile& profile)
      : profile_(profile),
        decay1_(-profile.decay1 * std::numbers::log2e),
        decay2_(-profile.decay2 * std::numbers::log2e) {}

  static constexpr bool is_gaussian = gaussian;
  /// For a Gaussian, the exponential is 2^(curvature lag^2).
  [[nodiscard]] HWY_INLINE double get_curvature() const { return decay2_; }

  [[nodiscard]] HWY_INLINE Vec compute_exponential(Vec lag) const {
    return compute_exp2(gaussian ? splat(decay2_) * lag * lag : splat(decay1_) * hn::Abs(lag));
  }

  /// Multiplies by the polynomial factor of the envelope. `damped` is any multiple of the
  /// exponential.
  [[nodiscard]] HWY_INLINE Vec apply_value_factor(Vec damped, Vec lag) const {
    if constexpr (gaussian) {
      return damped;
    } else {
      const Vec t = hn::Abs(lag);
      const Vec upper = hn::MulAdd(splat(profile_.value2), t, splat(profile_.value1));
      return hn::MulAdd(upper * t, damped, damped);
    }
  }

  /// Adds a vector of pairs to the sums. `damped` is W times the exponential.
  HWY_INLINE void accumulate(Vec damped, Vec lag, Rotation rotation) {
    const Vec value = apply_value_factor(damped, lag);
    value_cos_ = hn::MulAdd(value, rotation.cos, value_cos_);
    value_lag_sin_ = hn::MulAdd(value * lag, rotation.sin, value_lag_sin_);
    if constexpr (gaussian) {
      derivative_cos_ = hn::MulAdd(damped * lag, lag * rotation.cos, derivative_cos_);
    } else {
      const Vec t = hn::Abs(lag);
      const Vec upper = hn::MulAdd(splat(profile_.derivative3), t, splat(profile_.derivative2));
      const Vec derivative = hn::MulAdd(upper, t, splat(profile_.derivative1)) * t;
      derivative_cos_ = hn::MulAdd(damped * derivative, rotation.cos, derivative_cos_);
    }
  }

  /// The sums are doubled, since each pair below the diagonal also represents its transpose.
  [[nodiscard]] HWY_INLINE ComponentSums get_doubled_sums() const {
    return {2 * sum_lanes(value_cos_),
            2 * sum_lanes(derivative_cos_) * (gaussian ? profile_.derivative2 : 1),
            2 * sum_lanes(value_lag_sin_)};
  }

 private:
  Profile profile_;
  double decay1_, decay2_;
  Vec value_cos_ = splat(0), derivative_cos_ = splat(0), value_lag_sin_ = splat(0);
};

/// Calls body(evaluator, cutoff_distance) with the EnvelopeEvaluator that is specialised for
/// `envelope`.
template <class Body>
HWY_INLINE void visit_envelope(Envelope envelope, double rate, const Body& body) {
  const Profile profile = make_profile(envelope, rate);
  if (envelope == Envelope::gaussian) {
    body(EnvelopeEvaluator<true>(profile), profile.cutoff_distance);
  } else {
    body(EnvelopeEvaluator<false>(profile), profile.cutoff_distance);
  }
}

}  // namespace bochner::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
