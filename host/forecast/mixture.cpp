#include "forecast/mixture.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace bochner {
namespace {

/// Above this, t differs from the normal by less than the incomplete beta function's rounding.
constexpr double normal_degrees_of_freedom = 1e7;

/// std::lgamma writes to a global variable, so it is not thread-safe.
double compute_log_gamma(double x) {
  int sign = 0;
  return lgamma_r(x, &sign);
}

/// The incomplete beta function I(x; a, b) divided by x^a (1 - x)^b / B(a, b), by Lentz's method on
/// its continued fraction. It converges fast for x < (a + 1) / (a + b + 2).
double compute_beta_fraction(double x, double a, double b) {
  constexpr int max_term_count = 10'000;
  constexpr double relative_tolerance = 1e-15;
  double value = 1;
  double c = 1;
  double d = 0;
  for (int k = 1; k < max_term_count; ++k) {
    const double m = std::floor(k / 2.0);
    const double term =
        x * (k % 2 == 0 ? m * (b - m) : -(a + m) * (a + b + m)) / ((a + k - 1) * (a + k));
    d = 1 / (1 + term * d);
    c = 1 + term / c;
    value *= c * d;
    if (!(std::abs(c * d - 1) > relative_tolerance)) {
      break;
    }
  }
  return 1 / (a * value);
}

/// At a transformed value z.
StudentT::Evaluation evaluate_mixture(const PredictiveMixture& mixture, double z) {
  StudentT::Evaluation sum{0, 0};
  for (const auto& [weight, centre, scale] : mixture.components) {
    const auto [cdf, density] = mixture.distribution->evaluate((z - centre) / scale);
    sum.cdf += weight * cdf;
    sum.density += weight * density / scale;
  }
  return sum;
}

double compute_transformed_log_density(const PredictiveMixture& mixture, double z) {
  double max_term = -HUGE_VAL;
  double sum = 0;
  for (const auto& [weight, centre, scale] : mixture.components) {
    const double term =
        std::log(weight / scale) + mixture.distribution->compute_log_density((z - centre) / scale);
    const double new_max = std::max(max_term, term);
    sum = sum * std::exp(max_term - new_max) + std::exp(term - new_max);
    max_term = new_max;
  }
  return max_term + std::log(sum);
}

/// Newton's method with bisection, bracketed by the components' quantiles.
double compute_transformed_quantile(const PredictiveMixture& mixture, StudentT::Quantile quantile) {
  constexpr int max_iteration_count = 100;
  // Relative to the smallest scale. The error after a Newton step is about the step's square.
  constexpr double bracket_tolerance = 1e-11;
  constexpr double step_tolerance = 1e-6;
  double low = HUGE_VAL;
  double high = -HUGE_VAL;
  double min_scale = HUGE_VAL;
  double z = 0;
  for (const auto& [weight, centre, scale] : mixture.components) {
    const double component_quantile = centre + scale * quantile.t;
    z += weight * component_quantile;
    low = std::min(low, component_quantile);
    high = std::max(high, component_quantile);
    min_scale = std::min(min_scale, scale);
  }
  z = std::min(std::max(z, low), high);
  for (int i = 0; i < max_iteration_count && high - low > bracket_tolerance * min_scale; ++i) {
    const auto [cdf, density] = evaluate_mixture(mixture, z);
    const double excess = cdf - quantile.probability;
    (excess < 0 ? low : high) = z;
    const double next = z - excess / density;
    if (std::abs(next - z) <= step_tolerance * min_scale) {
      return next;
    }
    z = next > low && next < high ? next : low + (high - low) / 2;
  }
  return z;
}

}  // namespace

StudentT::StudentT(double degrees_of_freedom)
    : degrees_of_freedom_(degrees_of_freedom),
      log_normaliser_(is_normal() ? -std::log(2 * std::numbers::pi) / 2
                                  : compute_log_gamma((degrees_of_freedom + 1) / 2) -
                                        compute_log_gamma(degrees_of_freedom / 2) -
                                        std::log(degrees_of_freedom * std::numbers::pi) / 2),
      taylor_coefficients_(is_normal() ? 0 : node_count) {
  // The density f satisfies (nu + t^2) f' = -(nu + 1) t f, which gives its coefficients.
  const double nu = degrees_of_freedom;
  double t = 0;
  for (auto& coefficients : taylor_coefficients_) {
    auto [cdf, current] = evaluate_lower_tail(t);
    double previous = 0;
    coefficients[0] = cdf;
    for (int n = 1; n < coefficient_count; ++n) {
      coefficients[n] = current / n;
      const double next =
          -((2 * n - 1 + nu) * t * current + (n - 1 + nu) * previous) / ((nu + t * t) * n);
      previous = current;
      current = next;
    }
    t -= node_spacing;
  }
}

bool StudentT::is_normal() const { return degrees_of_freedom_ > normal_degrees_of_freedom; }

StudentT::Evaluation StudentT::evaluate_lower_tail(double t) const {
  const double density = std::exp(compute_log_density(t));
  if (is_normal() || !std::isfinite(t)) {
    return {std::erfc(-t / std::numbers::sqrt2) / 2, density};
  }
  const double nu = degrees_of_freedom_;
  const double factor = -t * density;
  const double x = nu / (nu + t * t);
  return {x < (nu / 2 + 1) / (nu / 2 + 2.5)
              ? factor * compute_beta_fraction(x, nu / 2, 0.5) / 2
              : (1 - factor * compute_beta_fraction(t * t * x / nu, 0.5, nu / 2)) / 2,
          density};
}

StudentT::Evaluation StudentT::evaluate(double t) const {
  const double distance = std::abs(t);
  const double position = distance / node_spacing + 0.5;
  Evaluation tail{0, 0};
  if (position < static_cast<double>(taylor_coefficients_.size())) {
    const auto node = static_cast<int>(position);
    const double offset = node * node_spacing - distance;
    for (int n = coefficient_count - 1; n >= 0; --n) {
      tail.density = tail.density * offset + tail.cdf;
      tail.cdf = tail.cdf * offset + taylor_coefficients_[node][n];
    }
  } else {
    tail = evaluate_lower_tail(-distance);
  }
  return {t < 0 ? tail.cdf : 1 - tail.cdf, tail.density};
}

double StudentT::compute_log_density(double t) const {
  const double nu = degrees_of_freedom_;
  return log_normaliser_ - (is_normal() ? t * t : (nu + 1) * std::log1p(t * t / nu)) / 2;
}

double StudentT::compute_variance() const { return 1 + 2 / (degrees_of_freedom_ - 2); }

StudentT::Quantile StudentT::compute_quantile(double probability) const {
  // The CDF is convex for t < 0, so Newton's method from 0 converges monotonically.
  constexpr double relative_tolerance = 1e-14;
  const double tail_probability = std::min(probability, 1 - probability);
  double t = 0;
  for (double step = 1; step > relative_tolerance * -t;) {
    const auto [cdf, density] = evaluate(t);
    step = (cdf - tail_probability) / density;
    t -= step;
  }
  return {probability, probability < 0.5 ? t : -t};
}

PredictiveMixture::Moments PredictiveMixture::compute_moments() const {
  const auto compute_component_moments = [&](const Component& component) -> Moments {
    if (transform == Transform::none) {
      return {component.centre, component.scale * std::sqrt(distribution->compute_variance())};
    }
    const double variance = component.scale * component.scale;
    const double mean = std::exp(component.centre + variance / 2);
    return {mean, mean * std::sqrt(std::expm1(variance))};
  };
  Moments total{0, 0};
  for (const Component& component : components) {
    total.mean += component.weight * compute_component_moments(component).mean;
  }
  for (const Component& component : components) {
    const auto [mean, sd] = compute_component_moments(component);
    total.sd =
        std::hypot(total.sd, std::sqrt(component.weight) * std::hypot(sd, mean - total.mean));
  }
  return total;
}

double PredictiveMixture::compute_quantile(StudentT::Quantile quantile) const {
  const double z = compute_transformed_quantile(*this, quantile);
  return transform == Transform::log ? std::exp(z) : z;
}

double PredictiveMixture::compute_log_density(double y) const {
  if (transform == Transform::none) {
    return compute_transformed_log_density(*this, y);
  }
  return y > 0 ? compute_transformed_log_density(*this, std::log(y)) - std::log(y) : -HUGE_VAL;
}

double PredictiveMixture::compute_crps(double y, StudentT::Quantile tail) const {
  const bool is_log = transform == Transform::log;
  const double low = compute_transformed_quantile(*this, tail);
  const double high = compute_transformed_quantile(*this, {1 - tail.probability, -tail.t});
  const double z = is_log ? (y > 0 ? std::log(y) : low) : y;
  const double clamped_z = std::min(std::max(z, low), high);
  // Simpson's rule in u = asinh((z - centre) / scale), for the component of the largest weight.
  const auto [weight, centre, scale] = std::ranges::max(components, {}, &Component::weight);
  const auto integrate = [&](double from, double to, double observed_cdf) {
    constexpr int step_count = 32;
    const double first_u = std::asinh((from - centre) / scale);
    const double step = (std::asinh((to - centre) / scale) - first_u) / step_count;
    const double growth = std::exp(step);
    double exp_u = std::exp(first_u);
    double sum = 0;
    for (int i = 0; i <= step_count; ++i, exp_u *= growth) {
      const double at = centre + scale * (exp_u - 1 / exp_u) / 2;
      const double jacobian = scale * (exp_u + 1 / exp_u) / 2 * (is_log ? std::exp(at) : 1);
      const double difference = evaluate_mixture(*this, at).cdf - observed_cdf;
      sum += (i % step_count == 0 ? 1 : 2 + 2 * (i % 2)) * difference * difference * jacobian;
    }
    return sum * step / 3;
  };
  const double integral =
      low < high ? integrate(low, clamped_z, 0) + integrate(clamped_z, high, 1) : 0;
  return integral + std::abs(y - (is_log ? std::exp(clamped_z) : clamped_z));
}

}  // namespace bochner
