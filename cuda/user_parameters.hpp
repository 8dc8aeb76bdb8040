// Evaluates parameter sets in the user's units, with the unit conversions on the device.
#pragma once

#include <unordered_map>

#include "solvers.hpp"

namespace bochner::gpu {

/// standardised = (user - centre) / factor.
struct UnitConversion {
  Role role;
  double centre, factor;
};

class UserParameterEvaluator {
 public:
  UserParameterEvaluator(Context& context, SeriesBatch& series, Solvers& solvers)
      : context_(context), series_(series), solvers_(solvers) {}

  /// On the caller's stream it only queues work, after the first call for `problem`. Throws
  /// InputError if a span is not in memory that this GPU can access.
  void evaluate_on_device(const ProblemHandle& problem, std::span<const double> parameters,
                          const EvaluationSpans& results);

  /// `results.status` must not be empty.
  void evaluate_from_host(const ProblemHandle& problem, std::span<const double> parameters,
                          const EvaluationSpans& results);

  /// Must accompany SeriesBatch::clear.
  void clear() { problems_.clear(); }

 private:
  struct DeviceProblem {
    const ProblemView* view;
    const UnitConversion* conversions;
  };

  /// Returns whether the problem is new, and so has uploads pending.
  bool add_problem(const ProblemHandle& problem);

  /// Calls process(first, count) for ranges of sets whose arrays fit the transfer limit.
  template <class Process>
  void for_each_part(const Problem& problem, std::size_t set_count, Process process);

  /// The arrays are in device memory. `gradient` and `status` may be null.
  void queue_sets(const Problem& problem, int set_count, const double* parameters, double* nll,
                  double* gradient, Status* status);

  Context& context_;
  SeriesBatch& series_;
  Solvers& solvers_;
  std::unordered_map<const Problem*, DeviceProblem> problems_;
};

}  // namespace bochner::gpu
