#include <algorithm>
#include <array>
#include <cmath>

#include "data/transform.hpp"
#include "forecast/member_decomposition.hpp"
#include "forecast/predictive.hpp"

namespace bochner {
namespace {

void add_scaled(std::vector<double>& total, double weight, const std::vector<double>& values) {
  for (std::size_t i = 0; i < total.size(); ++i) {
    total[i] += weight * values[i];
  }
}

/// The cycles, and the regressors' part if there is one.
std::vector<std::vector<double>*> get_additive_parts(Decomposition& decomposition) {
  std::vector<std::vector<double>*> parts(decomposition.cycles.size());
  std::ranges::transform(decomposition.cycles, parts.begin(),
                         [](auto& cycle) { return &cycle.values; });
  if (!decomposition.regressors.empty()) {
    parts.push_back(&decomposition.regressors);
  }
  return parts;
}

/// Converts parts of log y at `index` to parts of y. The joint effect of `parts` on the trend is
/// divided among them in proportion to their values.
void invert_log_transform(double& trend, std::span<std::vector<double>* const> parts,
                          std::size_t index) {
  double sum = 0;
  for (const std::vector<double>* part : parts) {
    sum += (*part)[index];
  }
  trend = std::exp(trend);
  for (std::vector<double>* part : parts) {
    (*part)[index] *= trend * (sum == 0 ? 1 : std::expm1(sum) / sum);
  }
}

Decomposition compute_decomposition(const Model& model, Inputs at, std::vector<double> mean,
                                    std::span<const Posterior> training_posteriors,
                                    int thread_count) {
  const Ensemble& ensemble = model.ensemble();
  const std::vector<double> zeros(at.size());
  Decomposition result{zeros, {}, std::move(mean)};
  result.regressors.resize(model.data().regressors.empty() ? 0 : at.size());
  const std::vector<double> periods = get_distinct_periods(model.components());
  for (const double period : periods) {
    result.cycles.push_back({period, zeros});
  }
  const Series transformed = apply_transform(model.data(), ensemble.transform);
  for (std::size_t m = 0; m < ensemble.members.size(); ++m) {
    const auto& [parameters, weight] = ensemble.members[m];
    const MemberDecomposition member(transformed, parameters, training_posteriors[m], periods,
                                     thread_count);
    add_scaled(result.trend, weight, member.compute_trend(at));
    add_scaled(result.regressors, weight, member.compute_regressor_part(at));
    for (Decomposition::Cycle& cycle : result.cycles) {
      add_scaled(cycle.values, weight, member.compute_cycles(std::array{cycle.period}, at.x));
    }
  }
  const std::vector<std::vector<double>*> parts = get_additive_parts(result);
  for (std::size_t i = 0; i < at.size(); ++i) {
    if (ensemble.transform == Transform::log) {
      invert_log_transform(result.trend[i], parts, i);
    }
    result.rest[i] -= result.trend[i];
    for (const std::vector<double>* part : parts) {
      result.rest[i] -= (*part)[i];
    }
  }
  return result;
}

}  // namespace

std::vector<SeriesResult<Decomposition>> decompose_many(std::span<const ModelInputs> inputs,
                                                        const ComputeOptions& options) {
  std::vector<ModelInputs> targets_and_data;
  for (const ModelInputs& input : inputs) {
    targets_and_data.push_back(input);
    targets_and_data.push_back({input.model, input.model->data()});
  }
  auto posteriors = compute_member_posteriors(targets_and_data, options);
  return map_series(options.threads, inputs.size(), [&](std::size_t i, int thread_count) {
    const auto& [model, at] = inputs[i];
    Forecast forecast = compute_forecast(model->ensemble(), get_value(posteriors[2 * i]), at,
                                         PredictOptions().level);
    return compute_decomposition(*model, at, std::move(forecast.mean),
                                 get_value(posteriors[2 * i + 1]), thread_count);
  });
}

Decomposition Model::decompose(Inputs at, const ComputeOptions& options) const {
  const DefaultFloatingPoint floating_point;
  return std::move(get_value(decompose_many(std::array{ModelInputs{this, at}}, options)[0]));
}

}  // namespace bochner
