// Calibration of the ensemble's bands. The best member is refitted on the rows before each of a few
// origins, and forecasts the rows after it. The errors are divided by the standard deviations that
// the member itself gives at that origin, since those are what is widened. A refit's own are far
// too small for an outlier or a shift that the member's variances already include.
#include <algorithm>
#include <cmath>
#include <ranges>
#include <utility>

#include "data/rows.hpp"
#include "inference/optimisation.hpp"
#include "inference/stages.hpp"
#include "inference/tuning.hpp"
#include "kernel/gsm_curves.hpp"
#include "kernel/kernel_scales.hpp"
#include "kernel/term_table.hpp"

namespace bochner::stages {
namespace {

/// Sums over forecast errors, each in units of its predictive standard deviation.
struct ErrorStatistics {
  double count = 0, covered_count = 0, square_sum = 0;
  /// Of the differences between consecutive errors.
  double difference_count = 0, difference_square_sum = 0;

  void add_forecast(std::span<const double> errors) {
    constexpr double normal_quantile_975 = 1.96;
    for (std::size_t i = 0; i < errors.size(); ++i) {
      ++count;
      covered_count += std::abs(errors[i]) < normal_quantile_975 ? 1 : 0;
      square_sum += errors[i] * errors[i];
      if (i > 0) {
        ++difference_count;
        difference_square_sum += std::pow(errors[i] - errors[i - 1], 2);
      }
    }
  }

  /// The effective sample size per error, under an AR(1) model.
  [[nodiscard]] double get_independent_fraction() const {
    const double correlation =
        difference_count == 0 || square_sum == 0
            ? 0
            : 1 - difference_square_sum / difference_count / (2 * square_sum / count);
    const double square = std::pow(std::clamp(correlation, 0.0, 1.0), 2);
    return (1 - square) / (1 + square);
  }
};

std::size_t get_origin_stride(std::size_t point_count) {
  return divide_up(point_count, tuning::calibration_stride_divisor);
}

/// The best member's parameters for the kernel of a fold.
std::vector<double> get_member_parameters(const SeriesFit& fit, const Kernel& fold_kernel) {
  const Candidate& best = fit.state.selection.members[0];
  return rescale_gsm_curves({fit.state.models[best.model].kernel, best.parameters}, fold_kernel)
      .values;
}

}  // namespace

Stage optimise_folds(SeriesFit& fit) {
  require_value(fit.state.result).ensemble.bands = {1, tuning::calibration_prior_error_count};
  fit.begin_interval(1);
  const Candidate& best = fit.state.selection.members[0];
  ModelSpecification specification = fit.state.models[best.model];
  const Kernel kernel = specification.kernel;
  specification.uses_surrogate = fit.get_surrogate() != nullptr;
  specification.analysis = SpectralAnalysis::none;
  const Series& data = fit.get_data(specification.uses_surrogate);
  const std::size_t stride = get_origin_stride(data.x.size());
  std::vector<Candidate> starts;
  for (std::size_t held_out_count = stride;
       held_out_count <= tuning::max_calibration_origin_count * stride &&
       held_out_count + tuning::min_calibration_point_count <= data.x.size() &&
       !fit.should_end_interval();
       held_out_count += stride) {
    const std::size_t row_count = data.x.size() - held_out_count;
    const auto [min_y, max_y] = std::ranges::minmax(std::span(data.y).first(row_count));
    if (data.x.front() < data.x[row_count - 1] && min_y < max_y) {
      // The curves of gsm end at the origin, and are extrapolated as in any forecast.
      if (find_gsm_term(kernel) != nullptr) {
        specification.kernel =
            resolve_kernel_scales(kernel, slice_rows(data, 0, row_count), std::nullopt);
      }
      specification.row_count = row_count;
      starts.push_back(
          {fit.add_model(specification), get_member_parameters(fit, specification.kernel)});
    }
  }
  if (starts.empty()) {
    return Stage::finished;
  }
  start_optimisation(fit, std::move(starts), CandidateUse::inspect);
  return Stage::predict_folds;
}

Stage predict_folds(SeriesFit& fit) {
  std::erase_if(fit.state.candidates, [](const Candidate& fold) { return fold.nll == HUGE_VAL; });
  for (const Candidate& fold : fit.state.candidates) {
    const BoundModel& model = fit.get_model(fold.model);
    const Series& data = fit.get_data(model.specification.uses_surrogate);
    const std::size_t origin = model.specification.row_count;
    const std::size_t horizon =
        tuning::calibration_horizon_stride_count * get_origin_stride(data.x.size());
    const Targets targets = model.problem->make_targets(slice_rows(data, origin, origin + horizon));
    fit.request_prediction(fold.model, model.standardise(fold.parameters), targets);
    fit.predictions.back().needs_variance = false;
    fit.request_prediction(
        fold.model, model.standardise(get_member_parameters(fit, model.specification.kernel)),
        targets);
  }
  return Stage::calibrate;
}

Stage calibrate(SeriesFit& fit) {
  FitResult& result = require_value(fit.state.result);
  ErrorStatistics errors;
  std::size_t held_out_count = 0;
  int origin_count = 0;
  for (auto [fold, forecasts] :
       std::views::zip(fit.state.candidates, fit.state.posteriors | std::views::chunk(2))) {
    const std::vector<double>& refit_mean = forecasts[0].mean;
    const std::vector<double>& member_variance = forecasts[1].variance;
    if (refit_mean.empty() || member_variance.empty()) {
      continue;
    }
    const BoundModel& model = fit.get_model(fold.model);
    const StandardisedSeries& series = *model.problem->series;
    const std::size_t origin = model.specification.row_count;
    const double noise = model.standardise(
        get_member_parameters(fit, model.specification.kernel))[Kernel::noise_index];
    std::vector<double> fold_errors(refit_mean.size());
    for (std::size_t i = 0; i < fold_errors.size(); ++i) {
      fold_errors[i] = (series.y[origin + i] - refit_mean[i]) /
                       std::sqrt(member_variance[i] + noise + series.error_variance[origin + i]);
    }
    errors.add_forecast(fold_errors);
    held_out_count = series.y.size() - origin;
    ++origin_count;
  }
  if (errors.count == 0 || !std::isfinite(errors.square_sum)) {
    return Stage::finished;
  }
  // An unknown factor on the variance, under a scaled inverse chi-square prior, gives Student's t.
  const double prior_count = tuning::calibration_prior_error_count;
  const double sample_size =
      errors.get_independent_fraction() * static_cast<double>(held_out_count);
  const double degrees_of_freedom = prior_count + sample_size;
  const double variance_factor =
      (prior_count + sample_size * errors.square_sum / errors.count) / degrees_of_freedom;
  result.ensemble.bands = {std::sqrt(std::max(variance_factor, 1.0)), degrees_of_freedom};
  result.choices.backtest_origins = origin_count;
  result.choices.backtest_coverage = errors.covered_count / errors.count;
  return Stage::finished;
}

}  // namespace bochner::stages
