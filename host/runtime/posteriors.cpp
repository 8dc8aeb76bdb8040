#include "runtime/posteriors.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

#include <fmt/format.h>

#include "core/floating_point.hpp"
#include "core/parallel.hpp"
#include "runtime/device_selection.hpp"

namespace bochner {
namespace {

/// Points and targets, summed over the items of a batch. It bounds the host memory.
constexpr std::size_t max_batch_point_count = 1 << 21;
constexpr std::size_t max_sample_count = 8;

[[noreturn]] void throw_prediction_error(Status status) {
  throw InputError(fmt::format("cannot predict: {}", describe(status)));
}

/// Calls body(i) concurrently for each result that has no error, and stores its error.
template <class Body>
void update_results(std::span<PosteriorResult> results, int thread_count, const Body& body) {
  run_tasks(thread_count, static_cast<int>(results.size()), [&](int i, int /*worker*/) {
    const DefaultFloatingPoint floating_point;
    try {
      if (results[i]) {
        body(i);
      }
    } catch (const InputError&) {
      results[i] = std::unexpected(std::current_exception());
    } catch (const MemoryError&) {
      results[i] = std::unexpected(std::current_exception());
    }
  });
}

ComputeOptions select_prediction_device(std::span<const PosteriorRequest> requests,
                                        const ComputeOptions& options) {
  std::vector<Problem> samples;
  const std::size_t stride = divide_up(requests.size(), max_sample_count);
  for (std::size_t i = 0; options.device == Device::automatic && i < requests.size(); i += stride) {
    try {
      samples.emplace_back(*requests[i].series, requests[i].parameter_sets.at(0)->kernel);
    } catch (const InputError&) {
      continue;  // The request reports it.
    }
  }
  const auto count = static_cast<double>(requests.size());
  return select_device(options, samples, {count, count});
}

std::vector<Prediction> make_predictions(const PosteriorRequest& request, DeviceGroup& devices,
                                         double batch_size) {
  const auto series = std::make_shared<const StandardisedSeries>(*request.series);
  std::vector<Prediction> items;
  for (const Parameters* parameters : request.parameter_sets) {
    const auto same_kernel = std::ranges::find_if(
        items, [&](const Prediction& item) { return item.problem->kernel == parameters->kernel; });
    ProblemHandle problem = same_kernel == items.end() ? nullptr : same_kernel->problem;
    if (!problem) {
      const auto created = std::make_shared<Problem>(series, *request.series, parameters->kernel);
      devices.select_solver(*created, devices.get_options().solver, batch_size);
      problem = created;
    }
    items.push_back(make_prediction(std::move(problem), parameters->values, request.at));
  }
  return items;
}

void compute_batch(std::span<const PosteriorRequest> requests, DeviceGroup& devices,
                   double batch_size, std::span<PosteriorResult> results) {
  const int thread_count = resolve_thread_count(devices.get_options().threads);
  std::vector<std::vector<Prediction>> request_items(requests.size());
  update_results(results, thread_count, [&](int i) {
    request_items[i] = make_predictions(requests[i], devices, batch_size);
  });
  std::vector<Prediction> items;
  std::vector<std::size_t> offsets = {0};
  for (std::vector<Prediction>& part : request_items) {
    items.append_range(part | std::views::as_rvalue);
    offsets.push_back(items.size());
  }
  predict_with_fallback(devices, items);
  devices.release_problems();
  update_results(results, thread_count, [&](int i) {
    for (std::size_t item = offsets[i]; item < offsets[i + 1]; ++item) {
      results[i]->push_back(extract_user_posterior(items[item], requests[i].at));
      items[item] = {};
    }
  });
}

}  // namespace

Prediction make_prediction(ProblemHandle problem, std::span<const double> parameters, Inputs at) {
  std::vector<double> standardised(problem->roles.size());
  if (parameters.size() != standardised.size()) {
    throw InputError(fmt::format("the kernel {} has {} parameters, not {}",
                                 problem->kernel.to_string(), standardised.size(),
                                 parameters.size()));
  }
  Targets targets = problem->make_targets(at);
  if (!problem->standardise(parameters, standardised)) {
    throw_prediction_error(Status::invalid_parameters);
  }
  std::vector<double> coefficients = problem->to_coefficients(standardised);
  return {std::move(problem), std::move(coefficients), std::move(targets)};
}

void predict_with_fallback(DeviceGroup& devices, std::span<Prediction> items) {
  devices.predict(items);
  std::vector<Prediction> retries;
  std::vector<Prediction*> failures;
  for (Prediction& item : items) {
    if (ProblemHandle fallback =
            is_solver_failure(item.status) ? devices.make_fallback(*item.problem) : nullptr) {
      retries.push_back({std::move(fallback), item.coefficients, item.targets});
      failures.push_back(&item);
    }
  }
  devices.predict(retries);
  for (std::size_t i = 0; i < retries.size(); ++i) {
    *failures[i] = std::move(retries[i]);
  }
}

Posterior extract_user_posterior(Prediction& prediction, Inputs at) {
  if (prediction.status != Status::ok) {
    throw_prediction_error(prediction.status);
  }
  const Units& units = prediction.problem->units;
  const double variance_factor = get_unit_factor(units, Role::variance);
  Posterior posterior = std::move(prediction.posterior);
  for (std::size_t i = 0; i < at.size(); ++i) {
    posterior.mean[i] = posterior.mean[i] * units.y_scale + units.y_centre;
    posterior.variance[i] *= variance_factor;
    if (!std::isfinite(posterior.mean[i]) || !std::isfinite(posterior.variance[i])) {
      throw InputError(fmt::format("the prediction at x = {} overflows", at[i]));
    }
  }
  return posterior;
}

std::vector<PosteriorResult> compute_posteriors(std::span<const PosteriorRequest> requests,
                                                const ComputeOptions& options) {
  std::vector<PosteriorResult> results(requests.size());
  if (requests.empty()) {
    return results;
  }
  DeviceGroup devices(select_prediction_device(requests, options));
  for (std::size_t first = 0, end = 0; first < requests.size(); first = end) {
    for (std::size_t point_count = 0; end < requests.size() && point_count < max_batch_point_count;
         ++end) {
      const auto& [series, parameter_sets, at] = requests[end];
      point_count += parameter_sets.size() * (series->x.size() + at.size());
    }
    compute_batch(requests.subspan(first, end - first), devices,
                  static_cast<double>(requests.size()),
                  std::span(results).subspan(first, end - first));
  }
  return results;
}

}  // namespace bochner
