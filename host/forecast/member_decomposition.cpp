// A component's part of the posterior mean is its covariance with the data times
// alpha = K^-1 (y - mean), and alpha equals the training residuals divided by their noise
// variances.
#include "forecast/member_decomposition.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <numeric>
#include <optional>

#include "bochner/error.hpp"
#include "core/parallel.hpp"
#include "forecast/component_products.hpp"

namespace bochner {
namespace {

constexpr double trend_period = HUGE_VAL;
/// An aperiodic component belongs to the trend if the data span at most this many lengthscales.
constexpr double max_trend_lengthscale_count = 10;
/// Below this many points, a component's product takes less time than waking a thread.
constexpr std::size_t min_parallel_point_count = 5000;

/// The period of the part that contains `component`, or none for the remainder.
std::optional<double> assign_period(const KernelComponent& component, double span,
                                    std::span<const double> periods) {
  const double bandwidth = component.rate / two_pi;
  if (component.fundamental * span < 1 || bandwidth > component.fundamental) {
    const bool is_trend = component.envelope != Envelope::matern12 &&
                          component.rate * span <= max_trend_lengthscale_count;
    return is_trend ? std::optional(trend_period) : std::nullopt;
  }
  const auto get_distance = [&](double period) {
    return std::abs(1 / period - component.fundamental);
  };
  const auto nearest = std::ranges::min_element(periods, {}, get_distance);
  const bool is_match =
      nearest != periods.end() && get_distance(*nearest) <= 0.5 / span + bandwidth;
  return is_match ? std::optional(*nearest) : std::nullopt;
}

}  // namespace

std::vector<double> get_distinct_periods(std::span<const Component> components) {
  std::vector<double> periods;
  for (const Component& component : components) {
    if (component.period && !std::ranges::contains(periods, *component.period)) {
      periods.push_back(*component.period);
    }
  }
  return periods;
}

MemberDecomposition::MemberDecomposition(const Series& transformed, const Parameters& parameters,
                                         const Posterior& training_posterior,
                                         std::span<const double> periods, int threads)
    : series_(&transformed),
      parameters_(&parameters),
      threads_(threads),
      alpha_(transformed.x.size()) {
  for (std::size_t j = 0; j < alpha_.size(); ++j) {
    const double noise_variance = get_noise_variance(transformed, parameters, j);
    alpha_[j] = (transformed.y[j] - training_posterior.mean[j]) / noise_variance;
    if (!std::isfinite(alpha_[j])) {
      throw InputError(
          fmt::format("a decomposition requires noise_variance + yerr^2 > 0, got {} at row {}",
                      noise_variance, j + 1));
    }
  }
  Series no_targets;
  no_targets.regressors.resize(transformed.regressors.size());
  const Covariance covariance(transformed, parameters, no_targets);
  for (const Covariance::BasisFunction& function : covariance.get_basis()) {
    basis_coefficients_.push_back(function.weight * std::inner_product(alpha_.begin(), alpha_.end(),
                                                                       function.values.begin(),
                                                                       0.0));
  }
  const double span = transformed.x.back() - transformed.x.front();
  for (const KernelComponent& component : covariance.get_components()) {
    if (const auto period = assign_period(component, span, periods)) {
      components_.push_back({component, *period});
    }
  }
}

std::vector<double> MemberDecomposition::compute_basis_part(Inputs at, bool is_regressor) const {
  const Covariance covariance = make_target_covariance(*series_, *parameters_, at);
  std::vector<double> values(at.size());
  for (std::size_t k = 0; k < basis_coefficients_.size(); ++k) {
    const Covariance::BasisFunction& function = covariance.get_basis()[k];
    for (std::size_t i = 0; function.is_regressor == is_regressor && i < at.size(); ++i) {
      values[i] += basis_coefficients_[k] * function.values[1 + i];
    }
  }
  return values;
}

std::vector<double> MemberDecomposition::compute_trend(Inputs at) const {
  std::vector<double> values = compute_basis_part(at, false);
  const std::vector<double> stationary_part = compute_cycles(std::array{trend_period}, at.x);
  for (std::size_t i = 0; i < at.size(); ++i) {
    values[i] += parameters_->mean() + stationary_part[i];
  }
  return values;
}

std::vector<double> MemberDecomposition::compute_regressor_part(Inputs at) const {
  return compute_basis_part(at, true);
}

std::vector<double> MemberDecomposition::compute_cycles(std::span<const double> periods,
                                                        std::span<const double> at) const {
  std::vector<const KernelComponent*> selected;
  for (const auto& [component, period] : components_) {
    if (std::ranges::contains(periods, period)) {
      selected.push_back(&component);
    }
  }
  const bool is_parallel = alpha_.size() + at.size() >= min_parallel_point_count;
  std::vector<std::vector<double>> products(selected.size());
  run_nested_tasks(is_parallel ? resolve_thread_count(threads_) : 1,
                   static_cast<int>(selected.size()), [&](int c) {
                     products[c] = multiply_component_kernel(*selected[c], series_->x, alpha_, at);
                   });
  std::vector<double> total(at.size());
  for (const std::vector<double>& product : products) {
    std::ranges::transform(total, product, total.begin(), std::plus());
  }
  return total;
}

}  // namespace bochner
