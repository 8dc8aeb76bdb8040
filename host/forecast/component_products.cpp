// The cosine of a difference is the real part of a product of two phasors, so only the envelope
// couples a target to the data.
#include "forecast/component_products.hpp"

#include <algorithm>
#include <array>
#include <complex>
#include <numeric>
#include <ranges>

namespace bochner {
namespace {

using Complex = std::complex<double>;

/// The fast Gauss transform, on boxes one lengthscale wide. With t and u in lengthscales from a
/// box's centre, exp(-(t - u)^2 / 2) = exp(-t^2 / 2) exp(-u^2 / 2) exp(t u), whose last factor has
/// a short Taylor series.
class GaussTransform {
 public:
  GaussTransform(const Profile& profile, std::span<const double> x,
                 std::span<const Complex> weights)
      : rate_(std::sqrt(2 * profile.decay2)),
        cutoff_distance_(profile.cutoff_distance + 0.5 / rate_) {
    for (std::size_t first = 0, end = 0; first < x.size(); first = end) {
      while (end < x.size() && (x[end] - x[first]) * rate_ <= 1) {
        ++end;
      }
      add_box(x.subspan(first, end - first), weights.subspan(first));
    }
  }

  [[nodiscard]] Complex evaluate(double target) const {
    Complex sum = 0;
    for (auto box = std::ranges::lower_bound(boxes_, target - cutoff_distance_, {}, &Box::centre);
         box != boxes_.end() && box->centre <= target + cutoff_distance_; ++box) {
      const double t = (target - box->centre) * rate_;
      Complex series = 0;
      for (std::size_t n = box->end; n-- > box->first;) {
        series = series * t + moments_[n];
      }
      sum += series * std::exp(-t * t / 2);
    }
    return sum;
  }

 private:
  struct Box {
    double centre;
    std::size_t first, end;  ///< Of its moments.
  };

  void add_box(std::span<const double> x, std::span<const Complex> weights) {
    const double centre = std::midpoint(x.front(), x.back());
    const double radius = (x.back() - centre) * rate_;
    const std::size_t first = moments_.size();
    // For any t, term n is below radius^n / sqrt(n!).
    int term_count = 0;
    constexpr double squared_tolerance = 1e-32;
    double squared_term_bound = 1;
    while (squared_term_bound > squared_tolerance) {
      squared_term_bound *= radius * radius / ++term_count;
    }
    moments_.resize(first + term_count);
    const std::span moments = std::span(moments_).subspan(first);
    for (std::size_t j = 0; j < x.size(); ++j) {
      const double u = (x[j] - centre) * rate_;
      Complex term = weights[j] * std::exp(-u * u / 2);
      for (Complex& moment : moments) {
        moment += term;
        term *= u;
      }
    }
    double factorial = 1;
    for (int n = 1; n < term_count; ++n) {
      factorial *= n;
      moments[n] /= factorial;
    }
    boxes_.push_back({centre, first, moments_.size()});
  }

  double rate_, cutoff_distance_;
  std::vector<Box> boxes_;
  std::vector<Complex> moments_;
};

/// The sums of weight * distance^k * exp(-rate distance) over the points visited so far.
struct MaternRecurrence {
  double rate, position;
  std::array<Complex, 3> sums = {};

  void move_to(double next) {
    const double step = std::abs(next - position);
    const double decay = std::exp(-rate * step);
    sums = {decay * sums[0], decay * (sums[1] + step * sums[0]),
            decay * (sums[2] + step * (2.0 * sums[1] + step * sums[0]))};
    position = next;
  }
};

std::vector<Complex> multiply_matern_envelope(const Profile& profile, std::span<const double> x,
                                              std::span<const Complex> weights,
                                              std::span<const double> at) {
  std::vector<std::size_t> order(at.size());
  std::ranges::iota(order, 0);
  std::ranges::sort(order, {}, [&](std::size_t i) { return at[i]; });
  std::vector<Complex> result(at.size());
  const auto accumulate = [&](MaternRecurrence& recurrence, std::size_t i) {
    recurrence.move_to(at[i]);
    result[i] += recurrence.sums[0] + profile.value1 * recurrence.sums[1] +
                 profile.value2 * recurrence.sums[2];
  };
  MaternRecurrence forward{profile.decay1, x.front()};
  std::size_t j = 0;
  for (const std::size_t i : order) {
    for (; j < x.size() && x[j] <= at[i]; ++j) {
      forward.move_to(x[j]);
      forward.sums[0] += weights[j];
    }
    accumulate(forward, i);
  }
  MaternRecurrence backward{profile.decay1, x.back()};
  j = x.size();
  for (const std::size_t i : std::views::reverse(order)) {
    for (; j > 0 && x[j - 1] > at[i]; --j) {
      backward.move_to(x[j - 1]);
      backward.sums[0] += weights[j - 1];
    }
    accumulate(backward, i);
  }
  return result;
}

std::vector<double> multiply_gsm_component(const KernelComponent& component,
                                           std::span<const double> x,
                                           std::span<const double> weights,
                                           std::span<const double> at) {
  std::vector<LocalParameters> data_parameters(x.size());
  std::ranges::transform(x, data_parameters.begin(), component.get_local);
  std::vector<double> result(at.size());
  for (std::size_t i = 0; i < at.size(); ++i) {
    const LocalParameters target = component.get_local(at[i]);
    for (std::size_t j = 0; j < x.size(); ++j) {
      result[i] += weights[j] * component.evaluate_gsm(target, data_parameters[j], at[i] - x[j]);
    }
  }
  return result;
}

}  // namespace

std::vector<double> multiply_component_kernel(const KernelComponent& component,
                                              std::span<const double> x,
                                              std::span<const double> weights,
                                              std::span<const double> at) {
  if (!component.is_stationary()) {
    return multiply_gsm_component(component, x, weights, at);
  }
  const auto get_phasor = [&, origin = x[x.size() / 2]](double position) {
    return std::polar(1.0, two_pi * compute_phase(component.frequency, position - origin));
  };
  std::vector<Complex> rotated_weights(x.size());
  for (std::size_t j = 0; j < x.size(); ++j) {
    rotated_weights[j] = component.variance * weights[j] * get_phasor(x[j]);
  }
  std::vector<Complex> sums(at.size());
  if (component.envelope == Envelope::gaussian) {
    const GaussTransform transform(component.profile, x, rotated_weights);
    std::ranges::transform(at, sums.begin(),
                           [&](double target) { return transform.evaluate(target); });
  } else {
    sums = multiply_matern_envelope(component.profile, x, rotated_weights, at);
  }
  std::vector<double> result(at.size());
  for (std::size_t i = 0; i < at.size(); ++i) {
    result[i] = (sums[i] * std::conj(get_phasor(at[i]))).real();
  }
  return result;
}

}  // namespace bochner
