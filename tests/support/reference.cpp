#include "support/reference.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace bochner::test {
namespace {

using Real = long double;
using Vector = std::vector<Real>;
constexpr Real pi = std::numbers::pi_v<Real>;

/// One row of `inputs`.
struct Point {
  Inputs inputs;
  std::size_t row;

  [[nodiscard]] Real x() const { return inputs.x[row]; }
  [[nodiscard]] Real regressor(int number) const { return inputs.regressors[number - 1][row]; }
};

/// The Legendre polynomial of degree k at z, and its integral from 1, from the explicit sum.
/// Outside [-1, 1] it follows its tangent, and saturates as a tanh.
struct ReferenceBasis {
  ReferenceBasis(int k, Real z, Real saturation_distance) {
    const Real end = std::clamp<Real>(z, -1, 1);
    Real derivative = 0;
    Real coefficient = 1;  // The coefficient of ((z - 1) / 2)^j.
    for (int j = 0; j <= k; ++j) {
      const Real half = (end - 1) / 2;
      Real lower_power = 1;
      for (int i = 1; i < j; ++i) {
        lower_power *= half;
      }
      const Real power = j == 0 ? 1 : lower_power * half;
      value += coefficient * power;
      derivative += coefficient * j * lower_power / 2;
      integral += coefficient * power * half * 2 / (j + 1);
      coefficient *= static_cast<Real>((k - j) * (k + j + 1)) / ((j + 1) * (j + 1));
    }
    if (z != end) {
      saturation_distance *= k <= 2 ? 1 : 3 / std::abs(derivative);
      integral += value * (z - end) + derivative * saturation_distance * saturation_distance *
                                          std::log(std::cosh((z - end) / saturation_distance));
      value += derivative * saturation_distance * std::tanh((z - end) / saturation_distance);
    }
  }

  Real value = 0, integral = 0;
};

/// A gsm component at one x.
struct ReferenceGsmPoint {
  /// `indices` are those of its weight, frequency and bandwidth, then of its 4 + 8 + 2 drifts.
  ReferenceGsmPoint(const Term& term, const Vector& values, std::span<const std::size_t> indices,
                    Real x)
      : cycles(values[indices[1]] * x) {
    for (int k = 1; k <= 8; ++k) {
      const Real z = (x - term.centre) / term.scale;
      const ReferenceBasis basis(k, z, 0.5);
      log_amplitude += k <= 4 ? values[indices[2 + k]] * basis.value : 0;
      cycles += values[indices[6 + k]] * term.scale * ReferenceBasis(k, z, 1).integral;
      log_lengthscale -= k <= 2 ? values[indices[14 + k]] * basis.value : 0;
    }
  }

  Real log_amplitude = 0, cycles, log_lengthscale = 0;
};

/// One summand: a whole term, or one component or harmonic.
struct Summand {
  Term term;
  std::vector<std::size_t> indices;  // Parameter indices, in field order.
  int harmonic = 1;

  [[nodiscard]] Real operator()(const Vector& values, const Point& first,
                                const Point& other) const {
    const Real a = first.x();
    const Real b = other.x();
    const Real variance = values[indices[0]];
    if (term.type == "linear") {
      return variance * (first.regressor(term.order) - term.centre) *
             (other.regressor(term.order) - term.centre) / term.scale / term.scale;
    }
    const Real second = values[indices[1]];
    const Real lag = std::abs(a - b);
    if (term.type == "sm" || term.type == "harmonics") {
      const Real width = pi * values[indices[2]] * lag;
      return variance * std::exp(-2 * width * width) * std::cos(2 * pi * harmonic * second * lag);
    }
    if (term.type == "gsm") {
      // Gibbs's kernel, with lengthscales in units of 1 / (2 pi bandwidth).
      const ReferenceGsmPoint at_a(term, values, indices, a);
      const ReferenceGsmPoint at_b(term, values, indices, b);
      const Real squares = std::exp(2 * at_a.log_lengthscale) + std::exp(2 * at_b.log_lengthscale);
      const Real distance = 2 * pi * values[indices[2]] * lag;
      return variance *
             std::sqrt(2 * std::exp(at_a.log_lengthscale + at_b.log_lengthscale) / squares) *
             std::exp(at_a.log_amplitude + at_b.log_amplitude - distance * distance / squares) *
             std::cos(2 * pi * (at_a.cycles - at_b.cycles));
    }
    if (term.type == "poly") {
      const Real product = (a - term.centre) / term.scale * (b - term.centre) / term.scale;
      return variance * std::pow(second + product, term.order);
    }
    const Real r = lag / second;
    if (term.type == "rbf") {
      return variance * std::exp(-r * r / 2);
    }
    if (term.type == "matern12") {
      return variance * std::exp(-r);
    }
    if (term.type == "matern32") {
      const long double scaled = std::numbers::sqrt3_v<long double> * r;
      return variance * (1 + scaled) * std::exp(-scaled);
    }
    return variance * (1 + std::sqrt(5.0L) * r + 5 * r * r / 3) * std::exp(-std::sqrt(5.0L) * r);
  }
};

/// The parameter indices of summand q of term t.
std::vector<std::size_t> get_parameter_indices(const Kernel& kernel, std::size_t t, int q) {
  std::vector<std::size_t> indices;
  for (const Field& field : kernel.fields()) {
    if (field.term == t) {
      const std::size_t values_per_summand =
          field.is_array ? field.size / kernel.terms()[t].order : 1;
      for (std::size_t i = 0; i < values_per_summand; ++i) {
        indices.push_back(field.offset + (field.is_array ? q * values_per_summand + i : 0));
      }
    }
  }
  return indices;
}

std::vector<Summand> list_summands(const Kernel& kernel) {
  std::vector<Summand> summands;
  for (std::size_t t = 0; t < kernel.terms().size(); ++t) {
    const Term& term = kernel.terms()[t];
    const bool is_harmonics = term.type == "harmonics";
    for (int q = 0; q < (term.type.ends_with("sm") || is_harmonics ? term.order : 1); ++q) {
      summands.push_back({term, get_parameter_indices(kernel, t, q), is_harmonics ? q + 1 : 1});
    }
  }
  return summands;
}

Real dot(const Vector& a, const Vector& b, std::size_t count) {
  Real sum = 0;
  for (std::size_t i = 0; i < count; ++i) {
    sum += a[i] * b[i];
  }
  return sum;
}

struct ReferenceProcess {
  ReferenceProcess(const Series& series, const Parameters& parameters)
      : n(series.x.size()),
        values(parameters.values.begin(), parameters.values.end()),
        summands(list_summands(parameters.kernel)),
        lower(n, Vector(n)) {
    Vector residual(n);
    for (std::size_t i = 0; i < n; ++i) {
      const Real error = series.yerr.empty() ? 0 : series.yerr[i];
      for (std::size_t j = 0; j < i; ++j) {
        lower[i][j] = (compute_covariance({series, i}, {series, j}) - dot(lower[i], lower[j], j)) /
                      lower[j][j];
      }
      lower[i][i] = std::sqrt(compute_covariance({series, i}, {series, i}) + values[1] +
                              error * error - dot(lower[i], lower[i], i));
      residual[i] = series.y[i] - values[0];
    }
    whitened = whiten(residual);
  }

  [[nodiscard]] Real compute_covariance(const Point& a, const Point& b) const {
    Real sum = 0;
    for (const Summand& summand : summands) {
      sum += summand(values, a, b);
    }
    return sum;
  }

  [[nodiscard]] Vector whiten(Vector vector) const {
    for (std::size_t i = 0; i < n; ++i) {
      vector[i] = (vector[i] - dot(lower[i], vector, i)) / lower[i][i];
    }
    return vector;
  }

  std::size_t n;
  Vector values;
  std::vector<Summand> summands;
  std::vector<Vector> lower;
  Vector whitened;
};

}  // namespace

double compute_reference_nll(const Series& series, const Parameters& parameters) {
  const ReferenceProcess process(series, parameters);
  Real nll = dot(process.whitened, process.whitened, process.n) / 2;
  for (std::size_t i = 0; i < process.n; ++i) {
    nll += std::log(process.lower[i][i] * std::sqrt(2 * pi));
  }
  return static_cast<double>(nll);
}

std::vector<double> compute_reference_gradient(const Series& series, const Parameters& parameters) {
  const ReferenceProcess process(series, parameters);
  const std::size_t n = process.n;
  std::vector<Vector> columns(n, Vector(n));  // The columns of L^-1.
  Vector alpha(n);
  for (std::size_t i = 0; i < n; ++i) {
    columns[i][i] = 1;
    columns[i] = process.whiten(columns[i]);
    alpha[i] = dot(columns[i], process.whitened, n);
  }
  const std::vector<double> scales = get_parameter_scales(series, parameters);
  Vector gradient(scales.size());
  Vector perturbed = process.values;
  for (std::size_t i = 0; i < n; ++i) {
    gradient[0] -= alpha[i];
    for (std::size_t j = 0; j <= i; ++j) {
      const Real weight = (dot(columns[i], columns[j], n) - alpha[i] * alpha[j]) / (i == j ? 2 : 1);
      gradient[1] += i == j ? weight : 0;
      for (const Summand& summand : process.summands) {
        for (const std::size_t p : summand.indices) {
          const Real step = 1e-6L * scales[p];
          perturbed[p] = process.values[p] + step;
          const Real forward_value = summand(perturbed, {series, i}, {series, j});
          perturbed[p] = process.values[p] - step;
          gradient[p] +=
              weight * (forward_value - summand(perturbed, {series, i}, {series, j})) / (2 * step);
          perturbed[p] = process.values[p];
        }
      }
    }
  }
  return {gradient.begin(), gradient.end()};
}

Posterior compute_reference_posterior(const Series& series, const Parameters& parameters,
                                      Inputs at) {
  const ReferenceProcess process(series, parameters);
  Posterior posterior;
  for (std::size_t row = 0; row < at.size(); ++row) {
    const Point target{at, row};
    Vector cross(process.n);
    for (std::size_t i = 0; i < process.n; ++i) {
      cross[i] = process.compute_covariance(target, {series, i});
    }
    cross = process.whiten(cross);
    posterior.mean.push_back(
        static_cast<double>(process.values[0] + dot(cross, process.whitened, process.n)));
    posterior.variance.push_back(static_cast<double>(process.compute_covariance(target, target) -
                                                     dot(cross, cross, process.n)));
  }
  return posterior;
}

std::vector<double> get_parameter_scales(const Series& series, const Parameters& parameters) {
  const auto [first, last] = std::ranges::minmax(series.x);
  const auto [min_y, max_y] = std::ranges::minmax(series.y);
  std::vector<double> scales = parameters.values;
  scales[0] = max_y > min_y ? (max_y - min_y) / 4 : 1;
  for (const Field& field : parameters.kernel.fields()) {
    if (field.name.starts_with("frequency")) {
      std::fill_n(&scales[field.offset], field.size, last > first ? 1 / (last - first) : 1);
    } else if (field.name.ends_with("drift")) {
      std::fill_n(&scales[field.offset], field.size, 1);
    }
  }
  std::ranges::replace(scales, 0.0, 1e-3);
  return scales;
}

}  // namespace bochner::test
