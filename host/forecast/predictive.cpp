#include "forecast/predictive.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <deque>

#include "data/transform.hpp"
#include "runtime/posteriors.hpp"

namespace bochner {
namespace {

constexpr StudentT::Quantile median_quantile{0.5, 0};
/// The CRPS integral omits this probability in each tail.
constexpr double crps_tail_probability = 1e-3;

void check_regressor_count(const Model& model, Inputs at) {
  if (const auto& names = model.axis().regressors; at.regressors.size() != names.size()) {
    throw InputError(
        names.empty()
            ? fmt::format("the model has no regressors, but the points to predict have {}",
                          at.regressors.size())
            : fmt::format("the points to predict need the values of the model's regressors: {:?}",
                          fmt::join(names, ", ")));
  }
}

/// Makes `mixture` the distribution of a new observation at target `index`, whose standard error in
/// the transformed y is `error`.
void assign_components(PredictiveMixture& mixture, const Ensemble& ensemble,
                       std::span<const Posterior> posteriors, std::size_t index, double error) {
  mixture.components.clear();
  for (std::size_t m = 0; m < posteriors.size(); ++m) {
    const auto& [parameters, weight] = ensemble.members[m];
    const double scale = ensemble.bands.widening *
                         std::sqrt(posteriors[m].variance[index] + parameters.noise_variance());
    if (weight > 0) {
      mixture.components.push_back(
          {weight, posteriors[m].mean[index], error == 0 ? scale : std::hypot(scale, error)});
    }
  }
}

Scores compute_scores(const Ensemble& ensemble, std::span<const Posterior> posteriors,
                      const Series& held_out, double level) {
  const StudentT distribution(ensemble.bands.degrees_of_freedom);
  PredictiveMixture mixture{&distribution, ensemble.transform};
  ScoreAccumulator accumulator(distribution, level);
  for (std::size_t i = 0; i < held_out.x.size(); ++i) {
    double error = held_out.yerr.empty() ? 0 : held_out.yerr[i];
    if (ensemble.transform == Transform::log) {
      error = held_out.y[i] > 0 ? error / held_out.y[i] : 0;
    }
    assign_components(mixture, ensemble, posteriors, i, error);
    accumulator.add_observation(mixture, held_out.y[i]);
  }
  return accumulator.get_scores();
}

/// A long step makes the variance's second difference much larger than its rounding error.
double compute_probe_step(const std::vector<double>& regressor) {
  constexpr double steps_per_range = 100;
  const auto [low, high] = std::ranges::minmax(regressor);
  return steps_per_range * (low < high ? high - low : std::max(std::abs(high), 1.0));
}

/// The last observation, followed by one step down and one up along each regressor.
Series make_effect_probes(const Series& data) {
  Series probes{std::vector(2 * data.regressors.size() + 1, data.x.back()), {}};
  for (std::size_t r = 0; r < data.regressors.size(); ++r) {
    const double step = compute_probe_step(data.regressors[r]);
    auto& column = probes.regressors.emplace_back(probes.x.size(), data.regressors[r].back());
    column[2 * r + 1] -= step;
    column[2 * r + 2] += step;
  }
  return probes;
}

/// Along a regressor the posterior mean is linear and the variance quadratic. Their first and
/// second differences at the probes give the coefficient's mean and variance.
std::vector<Effect> compute_effects(const Model& model, std::span<const Posterior> posteriors) {
  const std::vector<Member>& members = model.ensemble().members;
  std::vector<Effect> effects;
  for (std::size_t r = 0; r < model.data().regressors.size(); ++r) {
    const std::size_t down = 2 * r + 1;
    const std::size_t up = down + 1;
    const auto compute_difference = [&](std::size_t m) {
      return (posteriors[m].mean[up] - posteriors[m].mean[down]) / 2;
    };
    double mean = 0;
    for (std::size_t m = 0; m < members.size(); ++m) {
      mean += members[m].weight * compute_difference(m);
    }
    double variance = 0;
    for (std::size_t m = 0; m < members.size(); ++m) {
      const std::vector<double>& probed = posteriors[m].variance;
      const double member_variance = std::max((probed[up] + probed[down]) / 2 - probed[0], 0.0);
      variance += members[m].weight * (member_variance + std::pow(compute_difference(m) - mean, 2));
    }
    const double step = compute_probe_step(model.data().regressors[r]);
    effects.push_back({model.axis().regressors[r], mean / step, std::sqrt(variance) / step});
  }
  return effects;
}

/// The inputs that a ForecastRequest adds to its own, and the index of each of its posteriors.
struct RequestLayout {
  SeriesResult<Series> held_out;
  Series probes;
  std::size_t forecast_index = 0, scores_index = 0, effects_index = 0;
};

void append_inputs(const ForecastRequest& request, RequestLayout& layout,
                   std::vector<ModelInputs>& inputs) {
  const auto append = [&](Inputs at) {
    inputs.push_back({request.model, at});
    return inputs.size() - 1;
  };
  const std::optional<Inputs>& at = request.at;
  if (at) {
    layout.forecast_index = append(*at);
  }
  if (request.held_out != nullptr) {
    layout.held_out = capture_series_error([&] { return observed(*request.held_out); });
    if (layout.held_out) {
      const bool shares_inputs = at && std::ranges::equal(at->x, layout.held_out->x) &&
                                 std::ranges::equal(at->regressors, layout.held_out->regressors);
      layout.scores_index = shares_inputs ? layout.forecast_index : append(*layout.held_out);
    }
  }
  if (request.needs_effects && !request.model->data().regressors.empty()) {
    layout.probes = make_effect_probes(request.model->data());
    layout.effects_index = append(layout.probes);
  }
}

void predict_chunk(std::span<const ForecastRequest> requests, const PredictOptions& options,
                   std::span<ForecastResult> results) {
  std::vector<RequestLayout> layouts(requests.size());
  std::vector<ModelInputs> inputs;
  for (std::size_t i = 0; i < requests.size(); ++i) {
    append_inputs(requests[i], layouts[i], inputs);
  }
  auto posteriors = compute_member_posteriors(inputs, options.compute);
  run_series_tasks(options.compute.threads, requests.size(), [&](std::size_t i) {
    const ForecastRequest& request = requests[i];
    RequestLayout& layout = layouts[i];
    auto outcome = capture_series_error([&] {
      const Ensemble& ensemble = request.model->ensemble();
      ForecastResult result;
      if (request.at) {
        result.forecast = compute_forecast(ensemble, get_value(posteriors[layout.forecast_index]),
                                           *request.at, options.level);
      }
      if (request.held_out != nullptr) {
        const Series& held_out = get_value(layout.held_out);
        result.scores = compute_scores(ensemble, get_value(posteriors[layout.scores_index]),
                                       held_out, options.level);
      }
      if (!layout.probes.x.empty()) {
        result.effects =
            compute_effects(*request.model, get_value(posteriors[layout.effects_index]));
      }
      return result;
    });
    results[i] = outcome ? *std::move(outcome) : ForecastResult{.error = outcome.error()};
  });
}

ForecastResult predict_one(const ForecastRequest& request, const PredictOptions& options) {
  ForecastResult result = std::move(predict_many({&request, 1}, options)[0]);
  result.rethrow_error();
  return result;
}

}  // namespace

std::vector<SeriesResult<std::vector<Posterior>>> compute_member_posteriors(
    std::span<const ModelInputs> inputs, const ComputeOptions& options) {
  std::vector<SeriesResult<std::vector<Posterior>>> results(inputs.size());
  std::deque<Series> transformed;
  std::vector<PosteriorRequest> requests;
  std::vector<std::size_t> input_indices;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const auto& [model, at] = inputs[i];
    const Ensemble& ensemble = model->ensemble();
    results[i] = capture_series_error([&] {
      check_regressor_count(*model, at);
      return std::vector<Posterior>(at.empty() ? ensemble.members.size() : 0);
    });
    if (!results[i] || at.empty()) {
      continue;
    }
    PosteriorRequest request{&model->data(), {}, at};
    if (!requests.empty() && inputs[input_indices.back()].model == model) {
      request.series = requests.back().series;
    } else if (ensemble.transform != Transform::none) {
      request.series =
          &transformed.emplace_back(apply_transform(model->data(), ensemble.transform));
    }
    request.parameter_sets.reserve(ensemble.members.size());
    for (const Member& member : ensemble.members) {
      request.parameter_sets.push_back(&member.parameters);
    }
    requests.push_back(std::move(request));
    input_indices.push_back(i);
  }
  if (!requests.empty()) {
    std::vector<PosteriorResult> posteriors = compute_posteriors(requests, options);
    for (std::size_t r = 0; r < requests.size(); ++r) {
      results[input_indices[r]] = std::move(posteriors[r]);
    }
  }
  return results;
}

Forecast compute_forecast(const Ensemble& ensemble, std::span<const Posterior> posteriors,
                          Inputs at, double level) {
  const StudentT distribution(ensemble.bands.degrees_of_freedom);
  const auto lower = distribution.compute_quantile((1 - level) / 2);
  const auto upper = distribution.compute_quantile((1 + level) / 2);
  PredictiveMixture mixture{&distribution, ensemble.transform};
  const std::vector<double> zeros(at.size());
  Forecast forecast{zeros, zeros, zeros, zeros, zeros};
  for (std::size_t i = 0; i < at.size(); ++i) {
    assign_components(mixture, ensemble, posteriors, i, 0);
    const auto [mean, sd] = mixture.compute_moments();
    forecast.mean[i] = mean;
    forecast.median[i] = mixture.compute_quantile(median_quantile);
    forecast.sd[i] = sd;
    forecast.lower[i] = mixture.compute_quantile(lower);
    forecast.upper[i] = mixture.compute_quantile(upper);
    if (!std::isfinite(forecast.upper[i] - forecast.lower[i] + sd)) {
      throw InputError(fmt::format("the forecast overflows at x = {}{}", at[i],
                                   ensemble.transform == Transform::log
                                       ? ", as a model of log y grows exponentially: use a shorter "
                                         "horizon, or fit with ml inference"
                                       : ""));
    }
  }
  return forecast;
}

ScoreAccumulator::ScoreAccumulator(const StudentT& distribution, double level)
    : lower_(distribution.compute_quantile((1 - level) / 2)),
      upper_(distribution.compute_quantile((1 + level) / 2)),
      crps_tail_(distribution.compute_quantile(crps_tail_probability)) {}

void ScoreAccumulator::add_observation(const PredictiveMixture& forecast, double y) {
  ++sums_.points;
  sums_.mse += std::pow(y - forecast.compute_moments().mean, 2);
  sums_.mae += std::abs(y - forecast.compute_quantile(median_quantile));
  sums_.coverage +=
      forecast.compute_quantile(lower_) <= y && y <= forecast.compute_quantile(upper_) ? 1 : 0;
  sums_.nlpd -= forecast.compute_log_density(y);
  sums_.crps += forecast.compute_crps(y, crps_tail_);
}

Scores ScoreAccumulator::get_scores() const {
  Scores scores = sums_;
  for (double* sum : {&scores.mse, &scores.mae, &scores.coverage, &scores.nlpd, &scores.crps}) {
    *sum /= static_cast<double>(scores.points);
  }
  scores.rmse = std::sqrt(scores.mse);
  return scores;
}

std::vector<ForecastResult> predict_many(std::span<const ForecastRequest> requests,
                                         const PredictOptions& options) {
  const DefaultFloatingPoint floating_point;
  options.check();
  std::vector<ForecastResult> results(requests.size());
  const auto get_row_count = [&](std::size_t i) {
    const ForecastRequest& request = requests[i];
    return std::max(request.at.value_or(Inputs()).size(),
                    request.held_out != nullptr ? request.held_out->x.size() : 0);
  };
  for_each_chunk(requests.size(), get_row_count, [&](std::size_t first, std::size_t end) {
    predict_chunk(requests.subspan(first, end - first), options, std::span(results).subspan(first));
  });
  return results;
}

Forecast Model::predict(Inputs at, const PredictOptions& options) const {
  return predict_one({.model = this, .at = at}, options).forecast;
}

Scores Model::score(const Series& held_out, const PredictOptions& options) const {
  return predict_one({.model = this, .held_out = &held_out}, options).scores.value_or(Scores());
}

std::vector<Effect> Model::effects(const ComputeOptions& options) const {
  return predict_one({.model = this, .needs_effects = true}, {.compute = options}).effects;
}

}  // namespace bochner
