// Sample paths. The trailing block of the Cholesky factor of the joint covariance of data and
// targets is the factor of the targets' posterior covariance. For all but short series, the
// streaming solver computes that covariance faster.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "core/random.hpp"
#include "cpu/streaming.hpp"
#include "data/transform.hpp"
#include "forecast/covariance.hpp"
#include "forecast/predictive.hpp"
#include "kernel/term_table.hpp"

namespace bochner {
namespace {

/// The streaming solver is used from this many observations, unless the noise is below this
/// fraction of the prior variance, where its rounding errors would matter.
constexpr std::size_t min_streaming_point_count = 256;
constexpr double min_streaming_noise_fraction = 1e-8;
/// The rows that stay in the cache while all later rows are updated.
constexpr std::size_t cholesky_panel_size = 32;

double compute_dot_product(const double* a, const double* b, std::size_t size) {
  double sum = 0;
#pragma omp simd reduction(+ : sum) simdlen(8)
  for (std::size_t i = 0; i < size; ++i) {
    sum += a[i] * b[i];
  }
  return sum;
}

/// Row i has i + 1 entries.
using LowerTriangle = std::vector<std::vector<double>>;

template <class GetEntry>
LowerTriangle make_lower_triangle(std::size_t size, int thread_count, const GetEntry& get_entry) {
  LowerTriangle rows(size);
  run_tasks(thread_count, static_cast<int>(size), [&](std::size_t i, int /*worker*/) {
    rows[i].resize(i + 1);
    for (std::size_t j = 0; j <= i; ++j) {
      rows[i][j] = get_entry(i, j);
    }
  });
  return rows;
}

/// Of the data and then the targets, including noise.
LowerTriangle compute_joint_covariance(const Series& series, const Parameters& parameters,
                                       Inputs at, int thread_count) {
  Covariance covariance(series, parameters, at);
  covariance.tabulate_lags();
  const std::size_t point_count = series.x.size();
  return make_lower_triangle(
      point_count + at.size(), thread_count, [&](std::size_t i, std::size_t j) {
        const double noise_variance = i < point_count ? get_noise_variance(series, parameters, i)
                                                      : parameters.noise_variance();
        return covariance.evaluate_entry(i, j) + (i == j ? noise_variance : 0);
      });
}

/// Of targets at or after the last observation, given the data and including noise.
LowerTriangle compute_posterior_covariance(const Series& series, const Parameters& parameters,
                                           Inputs at, int thread_count) {
  const Problem problem(series, parameters.kernel);
  std::vector<double> standardised(parameters.values.size());
  std::ignore = problem.standardise(parameters.values, standardised);  // Validated by Model.
  const std::vector<double> coefficients = problem.to_coefficients(standardised);
  cpu::ExplainedCovariance explained;
  // A task flushes subnormal numbers to zero, which the solver needs for speed.
  run_tasks(1, 1, [&](int /*task*/, int /*worker*/) {
    explained = cpu::compute_explained_covariance(problem.get_view(), coefficients.data(),
                                                  problem.make_targets(at));
  });
  Covariance covariance = make_target_covariance(series, parameters, at);
  covariance.tabulate_lags();
  const std::size_t size = explained.size;
  return make_lower_triangle(at.size(), thread_count, [&](std::size_t i, std::size_t j) {
    return covariance.evaluate_entry(1 + i, 1 + j) + (i == j ? parameters.noise_variance() : 0) -
           get_unit_factor(problem.units, Role::variance) *
               compute_dot_product(&explained.features[i * size], &explained.weighted[j * size],
                                   size);
  });
}

LowerTriangle factorise_cholesky(LowerTriangle rows, int thread_count) {
  const auto eliminate_entry = [&](std::size_t i, std::size_t j) {
    const double residual = rows[i][j] - compute_dot_product(rows[i].data(), rows[j].data(), j);
    // Without noise the matrix may be singular: a point is then determined by earlier ones.
    rows[i][j] =
        i == j ? std::sqrt(std::max(residual, 0.0)) : (rows[j][j] > 0 ? residual / rows[j][j] : 0);
  };
  for (std::size_t first = 0; first < rows.size(); first += cholesky_panel_size) {
    const std::size_t end = std::min(first + cholesky_panel_size, rows.size());
    const auto update_row = [&](std::size_t i) {
      for (std::size_t j = first; j < std::min(end, i + 1); ++j) {
        eliminate_entry(i, j);
      }
    };
    for (std::size_t i = first; i < end; ++i) {
      update_row(i);
    }
    run_tasks(thread_count, static_cast<int>(rows.size() - end),
              [&](int task, int /*worker*/) { update_row(end + task); });
  }
  return rows;
}

double draw_standard_normal(Random& random) {
  const double radius = std::sqrt(-2 * std::log(1 - random.uniform()));
  return radius * std::cos(two_pi * random.uniform());
}

/// The factor that converts normal variates to Student's t. It uses Marsaglia and Tsang's gamma
/// sampler.
double draw_student_factor(Random& random, double degrees_of_freedom) {
  if (std::isinf(degrees_of_freedom)) {
    return 1;
  }
  const double d = degrees_of_freedom / 2 - 1.0 / 3;
  while (true) {
    const double z = draw_standard_normal(random);
    const double v = std::pow(1 + z / std::sqrt(9 * d), 3);
    if (v > 0 && std::log(random.uniform()) < z * z / 2 + d * (1 - v + std::log(v))) {
      return std::sqrt(degrees_of_freedom / (2 * d * v));
    }
  }
}

std::size_t draw_member_index(Random& random, const std::vector<Member>& members) {
  std::size_t m = 0;
  for (double u = random.uniform(); m + 1 < members.size() && u >= members[m].weight; ++m) {
    u -= members[m].weight;
  }
  return m;
}

/// Why the streaming solver cannot be used, as a phrase that follows "sample paths"; or null.
const char* get_streaming_unsupported_reason(const Model& model, Inputs at) {
  const bool has_gsm = std::ranges::any_of(model.ensemble().members, [](const Member& member) {
    return find_gsm_term(member.parameters.kernel) != nullptr;
  });
  if (has_gsm) {
    return "under gsm";
  }
  const double last_x = model.data().x.back();
  const bool is_in_sample = std::ranges::any_of(at.x, [&](double x) { return x < last_x; });
  return is_in_sample ? "that begin before the last observation" : nullptr;
}

bool is_streaming_preferred(const Series& series, const Parameters& parameters, Inputs at) {
  if (series.x.size() < min_streaming_point_count) {
    return false;
  }
  const Covariance covariance = make_target_covariance(series, parameters, at);
  double max_variance = 0;
  for (std::size_t i = 0; i <= at.size(); ++i) {
    max_variance = std::max(max_variance, covariance.evaluate_entry(i, i));
  }
  const double min_error = series.yerr.empty() ? 0 : std::ranges::min(series.yerr);
  return parameters.noise_variance() + min_error * min_error >
         min_streaming_noise_fraction * max_variance;
}

bool is_joint_size_allowed(const Model& model, Inputs at) {
  return model.data().x.size() + at.size() <= SampleOptions::max_points;
}

void check_sample_size(const Model& model, Inputs at, std::size_t path_count) {
  if (at.size() > SampleOptions::max_points) {
    throw InputError(fmt::format("sample paths take at most {} points, not {}",
                                 SampleOptions::max_points, at.size()));
  }
  if (const char* reason = get_streaming_unsupported_reason(model, at);
      reason != nullptr && !is_joint_size_allowed(model, at)) {
    throw InputError(
        fmt::format("sample paths {} take at most {} points, got {} observations and {} targets",
                    reason, SampleOptions::max_points, model.data().x.size(), at.size()));
  }
  if (path_count > SampleOptions::max_values / std::max<std::size_t>(at.size(), 1)) {
    throw InputError(fmt::format("the paths may hold at most {} values, got {} paths of {} points",
                                 SampleOptions::max_values, path_count, at.size()));
  }
}

Paths draw_paths(const Model& model, Inputs at, std::span<const Posterior> posteriors,
                 std::size_t path_count, std::uint64_t seed, int thread_count) {
  const Ensemble& ensemble = model.ensemble();
  const Series series = apply_transform(model.data(), ensemble.transform);
  const bool supports_streaming = get_streaming_unsupported_reason(model, at) == nullptr;
  Paths paths(path_count, std::vector<double>(at.size()));
  std::vector<double> variates(at.size());
  for (std::size_t m = 0; m < posteriors.size(); ++m) {
    const Parameters& parameters = ensemble.members[m].parameters;
    const bool is_joint = is_joint_size_allowed(model, at) &&
                          !(supports_streaming && is_streaming_preferred(series, parameters, at));
    const std::size_t first = is_joint ? series.x.size() : 0;
    const auto compute_covariance =
        is_joint ? compute_joint_covariance : compute_posterior_covariance;
    LowerTriangle factor;
    for (std::size_t p = 0; p < path_count; ++p) {
      Random random(seed, p);
      if (draw_member_index(random, ensemble.members) != m) {
        continue;
      }
      if (factor.empty() && !at.empty()) {
        factor = factorise_cholesky(compute_covariance(series, parameters, at, thread_count),
                                    thread_count);
      }
      const double scale =
          ensemble.bands.widening * draw_student_factor(random, ensemble.bands.degrees_of_freedom);
      for (std::size_t i = 0; i < at.size(); ++i) {
        variates[i] = scale * draw_standard_normal(random);
        const double z = posteriors[m].mean[i] +
                         compute_dot_product(&factor[first + i][first], variates.data(), i + 1);
        paths[p][i] = ensemble.transform == Transform::log ? std::exp(z) : z;
      }
    }
  }
  return paths;
}

}  // namespace

std::vector<SeriesResult<Paths>> sample_many(std::span<const ModelInputs> inputs,
                                             std::span<const std::uint64_t> seeds,
                                             const SampleOptions& options) {
  std::vector<ModelInputs> valid_inputs;
  std::vector<SeriesResult<std::size_t>> posterior_indices(inputs.size());
  std::ranges::transform(inputs, posterior_indices.begin(), [&](const ModelInputs& input) {
    return capture_series_error([&] {
      check_sample_size(*input.model, input.at, options.paths);
      valid_inputs.push_back(input);
      return valid_inputs.size() - 1;
    });
  });
  auto posteriors = compute_member_posteriors(valid_inputs, options.compute);
  return map_series(options.compute.threads, inputs.size(), [&](std::size_t i, int thread_count) {
    return draw_paths(*inputs[i].model, inputs[i].at,
                      get_value(posteriors[get_value(posterior_indices[i])]), options.paths,
                      seeds[i], thread_count);
  });
}

Paths Model::sample(Inputs at, const SampleOptions& options) const {
  const DefaultFloatingPoint floating_point;
  return std::move(
      get_value(sample_many(std::array{ModelInputs{this, at}}, {&options.seed, 1}, options)[0]));
}

}  // namespace bochner
