// Batched posteriors of fitted kernels, in the user's units.
#pragma once

#include <exception>
#include <expected>
#include <span>
#include <vector>

#include "bochner/compute.hpp"
#include "bochner/kernel.hpp"
#include "bochner/likelihood.hpp"
#include "bochner/series.hpp"
#include "runtime/device_group.hpp"

namespace bochner {

/// The posteriors of several parameter sets on one series, which is standardised once.
struct PosteriorRequest {
  /// The result of `observed`.
  const Series* series;
  std::vector<const Parameters*> parameter_sets;
  Inputs at;
};

/// One posterior per parameter set, or else the request's InputError or MemoryError.
using PosteriorResult = std::expected<std::vector<Posterior>, std::exception_ptr>;

/// Selects one device for all requests, and predicts in batches. Throws DeviceError, and InputError
/// for invalid options.
std::vector<PosteriorResult> compute_posteriors(std::span<const PosteriorRequest> requests,
                                                const ComputeOptions& options);

/// From parameters and inputs in the user's units. Throws InputError if either is invalid.
Prediction make_prediction(ProblemHandle problem, std::span<const double> parameters, Inputs at);
/// Predicts all items, and repeats those that their solver fails with a fallback solver.
void predict_with_fallback(DeviceGroup& devices, std::span<Prediction> items);
/// Moves the posterior out of `prediction`. Throws InputError if it has failed or overflows.
Posterior extract_user_posterior(Prediction& prediction, Inputs at);

}  // namespace bochner
