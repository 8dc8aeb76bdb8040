// The interface between the back end and its solvers. The back end sorts the items of a call into
// buckets of one solver and size class, and a solver processes one bucket at a time.
#pragma once

#include <algorithm>
#include <cmath>
#include <compare>
#include <span>

#include "optimiser/state.hpp"
#include "runtime/context.hpp"
#include "solver/evaluator.hpp"

namespace bochner::gpu {

enum class Operation { evaluate, advance, predict };

/// Items of one size class may be padded to common sizes. Each solver defines the fields.
struct SizeClass {
  int variant = 0, length_class = 0, width_class = 0;

  auto operator<=>(const SizeClass&) const = default;
};

/// Values with the same result are within a factor of 2^(1 / classes_per_doubling), or at most
/// `min_value`.
inline int get_logarithmic_class(int value, int min_value, int classes_per_doubling = 1) {
  return static_cast<int>(std::ceil(classes_per_doubling * std::log2(std::max(value, min_value))));
}

struct BucketShape {
  SizeClass size_class;
  Extents extents;
};

/// A Run in device memory.
struct DeviceRun {
  StopRule rule;
  OptimiserState state;
  int pending_step_count;
  /// The initial point on entry if the run has no evaluations, and the best point on exit.
  double* position;
  /// Only for a run that has no evaluations.
  const double* hessian_diagonal;
  /// The OptimiserVectors on entry and on exit. They may be the same array.
  const double* input_vectors;
  double* output_vectors;

  [[nodiscard]] BOCHNER_HD bool is_active() const {
    return pending_step_count > 0 && state.is_running();
  }
};

/// Active runs. All pointers are into device memory.
struct RunBatch {
  int size;
  int max_pending_step_count;
  DeviceRun* runs;
  /// For each run, an index into `problems`.
  const int* problem;
  const ProblemView* problems;
};

/// Device arrays with one entry per target. `variance` is null if it is not needed.
struct PosteriorArrays {
  double* mean;
  double* variance;
};

struct PredictionBatch {
  /// In device memory, with MeanMode::fixed. The solver writes each item's status to its outcome.
  Items items;
  /// In host memory, one for each item.
  std::span<const Prediction* const> requests;
  std::span<const PosteriorArrays> results;
};

/// A ProblemView argument is in host memory, and a batch is not empty. Work is queued on the
/// context's stream, in chunks that fit the workspace; only the streaming solver synchronises.
class DeviceSolver {
 public:
  explicit DeviceSolver(Context& context) : context_(context) {}
  virtual ~DeviceSolver() = default;

  [[nodiscard]] virtual SizeClass classify(const ProblemView& problem, Operation operation,
                                           int target_count) const = 0;
  /// An upper bound on the workspace for one item of a bucket.
  [[nodiscard]] virtual std::size_t count_item_bytes(const BucketShape& shape) const = 0;
  /// See Evaluator::check_memory.
  virtual void check_memory(const ProblemView& problem) const = 0;

  /// Of a bucket whose only problem is `problem`.
  [[nodiscard]] BucketShape get_shape(const ProblemView& problem) const {
    BucketShape shape{classify(problem, Operation::evaluate, 0), {}};
    shape.extents.include(problem);
    return shape;
  }

  /// Stages the uploads that the solver needs for `problem`, other than the problem itself.
  virtual void prepare(const Problem& /*problem*/) {}

  virtual void evaluate(const BucketShape& shape, const Items& items) = 0;
  /// Flushes the transfers, after staging the targets.
  virtual void predict(const BucketShape& shape, const PredictionBatch& batch) = 0;
  /// Performs at least one step of each run, and a number that depends only on the batch. The
  /// default alternates `evaluate` with a kernel of the optimiser.
  virtual void advance(const BucketShape& shape, const RunBatch& batch);

 protected:
  /// Of one evaluation, to within a factor of ten. It limits the steps of the default `advance`.
  [[nodiscard]] virtual double estimate_flops(const Extents& /*extents*/) const { return 1; }

  [[nodiscard]] Context& get_context() const { return context_; }

 private:
  Context& context_;
};

/// Allocates the outputs of a batch for the duration of the call.
inline ItemBatch allocate_batch(Transfers& transfers, int size, int stride, MeanMode mean,
                                const int* problem, const double* coefficients) {
  auto* outcome = transfers.allocate<Outcome>(size);
  auto* gradient = transfers.allocate<double>(static_cast<std::size_t>(size) * stride);
  return {size, stride, mean, problem, coefficients, outcome, gradient};
}

}  // namespace bochner::gpu
