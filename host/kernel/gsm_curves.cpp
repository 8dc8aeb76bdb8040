#include "kernel/gsm_curves.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <numeric>

#include "kernel/legendre_fit.hpp"
#include "kernel/term_table.hpp"

namespace bochner {
namespace {

/// Outside [-1, 1], a curve changes by at most its end derivative times this distance in z. It is
/// longer for the frequency, so that a chirp keeps its phase, than for the logarithms, whose growth
/// is exponential.
constexpr double frequency_saturation_distance = 1;
constexpr double log_saturation_distance = 0.5;
/// The derivative of the degree 2 polynomial at z = 1. The saturation distance of a steeper one is
/// reduced in proportion.
constexpr double max_end_derivative = 3;

/// The Legendre polynomials of degree 1 and above at z. Outside [-1, 1], each follows its tangent
/// and saturates as a tanh.
struct DriftBasis {
  DriftBasis(double z, double saturation_distance);

  std::array<double, frequency_drift_count> value{};
  /// From -1 to z.
  std::array<double, frequency_drift_count> integral{};
};

double compute_log_cosh(double t) { return t + std::log1p(std::exp(-2 * t)) - std::numbers::ln2; }

double evaluate_series(std::span<const double> values, std::size_t first, int count,
                       std::span<const double> basis) {
  const std::span<const double> coefficients = values.subspan(first, count);
  return std::inner_product(coefficients.begin(), coefficients.end(), basis.begin(), 0.0);
}

/// Converts the `drifts` of one curve from the centre and scale of `source` to those of `target`.
/// Returns the change in the curve's mean.
double refit_drifts(const Term& source, const Term& target, double saturation_distance,
                    std::span<double> drifts) {
  constexpr int sample_count = 64;
  const int count = static_cast<int>(drifts.size());
  LegendreFit fit(count);
  for (int i = 0; i < sample_count; ++i) {
    const double z = (2.0 * i + 1) / sample_count - 1;
    const DriftBasis source_basis((target.centre - source.centre + z * target.scale) / source.scale,
                                  saturation_distance);
    fit.add_point(z, evaluate_series(drifts, 0, count, source_basis.value));
  }
  const LegendreArray solution = fit.solve();
  std::copy_n(solution.begin() + 1, count, drifts.begin());
  return solution[0];
}

DriftBasis::DriftBasis(double z, double saturation_distance) {
  const double clamped = std::clamp(z, -1.0, 1.0);
  const auto legendre = evaluate_legendre<frequency_drift_count + 1>(clamped);
  for (int k = 1; k <= frequency_drift_count; ++k) {
    value[k - 1] = legendre[k];
    integral[k - 1] = (legendre[k + 1] - legendre[k - 1]) / (2 * k + 1);
  }
  if (z == clamped) {
    return;
  }
  for (int k = 1; k <= frequency_drift_count; ++k) {
    const double end_derivative = k * (k + 1) / 2.0;
    const double outward_derivative = legendre[k] * end_derivative;
    // A high degree has a large end derivative, which would amplify a coefficient that is only
    // noise.
    const double distance =
        saturation_distance * std::min(1.0, max_end_derivative / end_derivative);
    const double excess = std::abs(z - clamped) / distance;
    const double increment = distance * std::tanh(excess);
    const double area = distance * distance * compute_log_cosh(excess);
    value[k - 1] += outward_derivative * increment;
    integral[k - 1] += legendre[k] * (z - clamped) + clamped * outward_derivative * area;
  }
}

}  // namespace

void append_drift_rows(const Term& term, std::span<const double> x, double x_unit,
                       std::vector<double>& rows) {
  rows.resize(rows.size() + drift_row_count * x.size());
  const std::span table = std::span(rows).last(drift_row_count * x.size());
  for (std::size_t i = 0; i < x.size(); ++i) {
    const double z = (x[i] - term.centre) / term.scale;
    const DriftBasis log_basis(z, log_saturation_distance);
    const DriftBasis frequency_basis(z, frequency_saturation_distance);
    for (int k = 0; k < first_phase_row; ++k) {
      table[k * x.size() + i] = log_basis.value[k];
    }
    for (int k = 0; k < frequency_drift_count; ++k) {
      table[(first_phase_row + k) * x.size() + i] =
          frequency_basis.integral[k] * (term.scale / x_unit);
    }
  }
}

LocalParameters get_local_parameters(const Parameters& parameters,
                                     const PeriodicComponent& component, double x) {
  const Term& term = *find_gsm_term(parameters.kernel);
  const std::vector<double>& values = parameters.values;
  const DriftIndices& drifts = component.drifts;
  const DriftBasis log_basis((x - term.centre) / term.scale, log_saturation_distance);
  const DriftBasis frequency_basis((x - term.centre) / term.scale, frequency_saturation_distance);
  const double log_amplitude =
      evaluate_series(values, drifts.amplitude, amplitude_drift_count, log_basis.value);
  const double bandwidth_ratio =
      std::exp(evaluate_series(values, drifts.bandwidth, bandwidth_drift_count, log_basis.value));
  return {
      values[component.weight] * std::exp(2 * log_amplitude),
      values[component.frequency] +
          evaluate_series(values, drifts.frequency, frequency_drift_count, frequency_basis.value),
      values[component.bandwidth] * bandwidth_ratio, bandwidth_ratio,
      compute_phase(values[component.frequency], x - term.centre) +
          term.scale * evaluate_series(values, drifts.frequency, frequency_drift_count,
                                       frequency_basis.integral)};
}

Parameters rescale_gsm_curves(const Parameters& parameters, const Kernel& kernel) {
  const Term* source = find_gsm_term(parameters.kernel);
  const Term* target = find_gsm_term(kernel);
  if (source == nullptr || target == nullptr) {
    return parameters;
  }
  std::vector<double> values = parameters.values;
  for (const PeriodicComponent& component : find_periodic_components(parameters.kernel)) {
    if (!component.drifts) {
      continue;
    }
    const auto [amplitude, frequency, bandwidth] = component.drifts.get_spans(values);
    if (source->scale > 0 && (source->centre != target->centre || source->scale != target->scale)) {
      values[component.weight] *=
          std::exp(2 * refit_drifts(*source, *target, log_saturation_distance, amplitude));
      values[component.frequency] +=
          refit_drifts(*source, *target, frequency_saturation_distance, frequency);
      values[component.bandwidth] *=
          std::exp(refit_drifts(*source, *target, log_saturation_distance, bandwidth));
    }
    if (values[component.frequency] < 0) {
      values[component.frequency] = -values[component.frequency];
      std::ranges::transform(frequency, frequency.begin(), std::negate());
    }
  }
  std::vector<Term> terms = parameters.kernel.terms();
  for (Term& term : terms) {
    if (order_of(term.type) == Order::drifting) {
      term = {term.type, term.order, target->centre, target->scale};
    }
  }
  return {Kernel(std::move(terms)), std::move(values)};
}

}  // namespace bochner
