// Batched predictions of many models. Each function calls compute_posteriors at most once.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "bochner/likelihood.hpp"
#include "bochner/model.hpp"
#include "forecast/mixture.hpp"
#include "forecast/series_tasks.hpp"

namespace bochner {

struct ModelInputs {
  const Model* model;
  Inputs at;
};

/// For each model, the posterior of the transformed y under each member.
std::vector<SeriesResult<std::vector<Posterior>>> compute_member_posteriors(
    std::span<const ModelInputs> inputs, const ComputeOptions& options);

/// Model::sample for each model. `seeds` has one entry per model, and replaces `options.seed`.
std::vector<SeriesResult<Paths>> sample_many(std::span<const ModelInputs> inputs,
                                             std::span<const std::uint64_t> seeds,
                                             const SampleOptions& options);

/// Model::decompose for each model.
std::vector<SeriesResult<Decomposition>> decompose_many(std::span<const ModelInputs> inputs,
                                                        const ComputeOptions& options);

/// The forecast at `at`, from the members' posteriors there. Throws InputError if it overflows.
Forecast compute_forecast(const Ensemble& ensemble, std::span<const Posterior> posteriors,
                          Inputs at, double level);

/// Averages the scores of observations under mixtures of one distribution.
class ScoreAccumulator {
 public:
  ScoreAccumulator(const StudentT& distribution, double level);

  void add_observation(const PredictiveMixture& forecast, double y);
  [[nodiscard]] Scores get_scores() const;

 private:
  StudentT::Quantile lower_, upper_, crps_tail_;
  Scores sums_{};
};

}  // namespace bochner
