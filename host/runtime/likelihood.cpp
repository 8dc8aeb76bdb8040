#include "bochner/likelihood.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include <fmt/format.h>

#include "core/floating_point.hpp"
#include "kernel/kernel_scales.hpp"
#include "runtime/device_selection.hpp"
#include "runtime/posteriors.hpp"

namespace bochner {

class Likelihood::Plan {
 public:
  Plan(const Series& series, const Kernel& kernel, const ComputeOptions& options,
       double evaluation_count)
      : Plan(std::make_shared<Problem>(series, kernel), options, evaluation_count) {}

  [[nodiscard]] const Problem& get_problem() const { return *problem_; }
  [[nodiscard]] Device get_device() const { return devices_.get_options().device; }

  [[nodiscard]] std::size_t count_sets(std::span<const double> parameters) const {
    const std::size_t size = view_.parameter_count;
    if (parameters.size() % size != 0) {
      throw InputError(
          fmt::format("the number of values ({}) is not a multiple of the parameter count ({})",
                      parameters.size(), size));
    }
    const std::size_t count = parameters.size() / size;
    if (!std::in_range<int>(count)) {
      throw InputError(fmt::format("{} sets are too many for one batch", count));
    }
    return count;
  }

  void check_output_sizes(std::span<const double> parameters,
                          const EvaluationSpans& results) const {
    const std::size_t count = count_sets(parameters);
    const auto check_size = [&](std::string_view name, std::size_t size, std::size_t expected) {
      if (size != expected && (size != 0 || name == "nll")) {
        throw InputError(
            fmt::format("results.{} has {} elements, expected {} for {} parameter sets", name, size,
                        expected, count));
      }
    };
    check_size("nll", results.nll.size(), count);
    check_size("gradient", results.gradient.size(), parameters.size());
    check_size("status", results.status.size(), count);
    check_size("solver", results.solver.size(), count);
  }

  void evaluate(std::span<const double> parameters, const EvaluationSpans& results) {
    const std::size_t count = results.nll.size();
    pending_sets_.clear();
    statuses_.resize(count);
    Backend* backend = devices_.get_only_backend();
    if (backend != nullptr &&
        backend->evaluate_user_parameters(problem_, parameters,
                                          {results.nll, results.gradient, statuses_})) {
      std::ranges::copy_n(statuses_.begin(), std::ssize(results.status), results.status.begin());
      std::ranges::fill(results.solver, problem_->solver);
      for (std::size_t set = 0; set < count; ++set) {
        if (is_solver_failure(statuses_[set])) {
          enqueue_set(set, parameters, results);
        }
      }
    } else {
      for (std::size_t set = 0; set < count; ++set) {
        enqueue_set(set, parameters, results);
      }
      evaluate_pending_sets(problem_, results);
    }
    if (!pending_sets_.empty() && !fallback_) {
      fallback_ = devices_.make_fallback(*problem_);
    }
    if (!pending_sets_.empty() && fallback_) {
      evaluate_pending_sets(fallback_, results);
    }
  }

  void evaluate_on_device(std::span<const double> parameters, const EvaluationSpans& results) {
    if (get_device() != Device::cuda || devices_.get_only_backend() == nullptr) {
      throw InputError("device pointers need a likelihood that was planned on one CUDA device");
    }
    devices_.get_only_backend()->evaluate_on_device(problem_, parameters, results);
  }

  Posterior compute_posterior(std::span<const double> parameters, Inputs at) {
    Prediction prediction = make_prediction(problem_, parameters, at);
    predict_with_fallback(devices_, {&prediction, 1});
    if (prediction.problem != problem_) {
      devices_.release_problems();  // Each call creates its own fallback problem.
    }
    return extract_user_posterior(prediction, at);
  }

 private:
  Plan(const std::shared_ptr<Problem>& problem, const ComputeOptions& options,
       double evaluation_count)
      : problem_(problem),
        view_(problem->get_view()),
        devices_(select_device(options, {problem.get(), 1}, {evaluation_count, evaluation_count})) {
    devices_.select_solver(*problem, options.solver, evaluation_count);
  }

  /// Standardises a set and adds it to pending_sets_, or stores its failure.
  void enqueue_set(std::size_t set, std::span<const double> parameters,
                   const EvaluationSpans& results) {
    const std::size_t size = view_.parameter_count;
    standardised_.resize(parameters.size());
    if (problem_->standardise(parameters.subspan(set * size, size),
                              std::span(standardised_).subspan(set * size, size))) {
      pending_sets_.push_back(set);
    } else {
      store_result(set, make_failure(Status::invalid_parameters), nullptr, problem_->solver,
                   results);
    }
  }

  /// Leaves those sets pending on which another solver may succeed.
  void evaluate_pending_sets(const ProblemHandle& problem, const EvaluationSpans& results) {
    const std::size_t size = view_.parameter_count;
    const std::size_t stride = view_.get_coefficient_count();
    const std::size_t count = pending_sets_.size();
    coefficients_.resize(count * stride);
    coefficient_gradients_.resize(count * stride);
    problem_indices_.resize(count);
    outcomes_.resize(count);
    for (std::size_t i = 0; i < count; ++i) {
      expand_coefficients(SerialGroup{}, view_, &standardised_[pending_sets_[i] * size],
                          &coefficients_[i * stride]);
    }
    devices_.evaluate({&problem, 1},
                      {static_cast<int>(count), static_cast<int>(stride), MeanMode::fixed,
                       problem_indices_.data(), coefficients_.data(), outcomes_.data(),
                       coefficient_gradients_.data()});
    std::size_t failure_count = 0;
    for (std::size_t i = 0; i < count; ++i) {
      store_result(pending_sets_[i], outcomes_[i], &coefficient_gradients_[i * stride],
                   problem->solver, results);
      if (is_solver_failure(outcomes_[i].status)) {
        pending_sets_[failure_count++] = pending_sets_[i];
      }
    }
    pending_sets_.resize(failure_count);
  }

  void store_result(std::size_t set, const Outcome& outcome, const double* coefficient_gradient,
                    Solver solver, const EvaluationSpans& results) const {
    const bool is_ok = outcome.status == Status::ok;
    results.nll[set] = is_ok ? problem_->to_user_nll(outcome.nll) : HUGE_VAL;
    if (!results.status.empty()) {
      results.status[set] = outcome.status;
    }
    if (!results.solver.empty()) {
      results.solver[set] = solver;
    }
    if (results.gradient.empty()) {
      return;
    }
    const std::size_t size = view_.parameter_count;
    double* gradient = &results.gradient[set * size];
    if (is_ok) {
      propagate_gradient(SerialGroup{}, view_, &standardised_[set * size], coefficient_gradient,
                         gradient);
    }
    for (std::size_t p = 0; p < size; ++p) {
      gradient[p] =
          is_ok ? gradient[p] / get_unit_factor(problem_->units, problem_->roles[p]) : NAN;
    }
  }

  ProblemHandle problem_;
  ProblemView view_;
  DeviceGroup devices_;
  ProblemHandle fallback_;  // Null until an item needs it.

  // Retained between batches, so that a steady loop allocates nothing.
  std::vector<double> standardised_, coefficients_, coefficient_gradients_;
  std::vector<std::size_t> pending_sets_;
  std::vector<int> problem_indices_;  // All 0.
  std::vector<Outcome> outcomes_;
  std::vector<Status> statuses_;
};

Likelihood::Likelihood(const Series& series, std::string_view kernel, const ComputeOptions& options,
                       std::size_t expected_evaluations) {
  const DefaultFloatingPoint floating_point;
  const Series data = observed(series);
  *this = {data, resolve_kernel_scales(Kernel::parse(kernel), data, std::nullopt), options,
           expected_evaluations};
}

Likelihood::Likelihood(const Series& series, const Kernel& kernel, const ComputeOptions& options,
                       std::size_t expected_evaluations) {
  const DefaultFloatingPoint floating_point;
  plan_ = std::make_unique<Plan>(series, kernel, options,
                                 std::max(static_cast<double>(expected_evaluations), 1.0));
}

Likelihood::Likelihood(Likelihood&&) noexcept = default;
Likelihood& Likelihood::operator=(Likelihood&&) noexcept = default;
Likelihood::~Likelihood() = default;

Evaluations Likelihood::evaluate(std::span<const double> parameters) {
  const std::size_t count = plan_->count_sets(parameters);
  Evaluations results{std::vector<Status>(count), std::vector<double>(count),
                      std::vector<double>(parameters.size()), std::vector<Solver>(count)};
  evaluate(parameters, {results.nll, results.gradient, results.status, results.solver});
  return results;
}

void Likelihood::evaluate(std::span<const double> parameters, const EvaluationSpans& results) {
  const DefaultFloatingPoint floating_point;
  plan_->check_output_sizes(parameters, results);
  plan_->evaluate(parameters, results);
}

void Likelihood::evaluate_on_device(std::span<const double> parameters,
                                    const EvaluationSpans& results) {
  const DefaultFloatingPoint floating_point;
  plan_->check_output_sizes(parameters, results);
  if (!results.solver.empty()) {
    throw InputError(
        fmt::format("evaluate_on_device: results.solver must be empty, got {} elements",
                    results.solver.size()));
  }
  plan_->evaluate_on_device(parameters, results);
}

Posterior Likelihood::posterior(std::span<const double> parameters, Inputs at) {
  const DefaultFloatingPoint floating_point;
  return plan_->compute_posterior(parameters, at);
}

const Kernel& Likelihood::kernel() const { return plan_->get_problem().kernel; }
Device Likelihood::device() const { return plan_->get_device(); }
Solver Likelihood::solver() const { return plan_->get_problem().solver; }

}  // namespace bochner
