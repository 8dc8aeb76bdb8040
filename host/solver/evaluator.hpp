// The interface between host logic and a device. An item is a problem with a set of coefficients.
// Items of different series, kernels and solvers can share a batch. All values are standardised.
#pragma once

#include <algorithm>
#include <memory>
#include <span>
#include <vector>

#include "bochner/error.hpp"
#include "bochner/likelihood.hpp"
#include "kernel/problem.hpp"
#include "solver/outcome.hpp"

namespace bochner {

/// A device identifies a problem by this pointer, and uploads it once.
using ProblemHandle = std::shared_ptr<const Problem>;

/// The maximum sizes over a set of problems. Per-item arrays use these as their strides.
struct Extents {
  int point_count = 0, grid_length = 0, gap_count = 0;
  int component_count = 0, basis_size = 0, gsm_component_count = 0;
  int coefficient_count = 0, parameter_count = 0;

  void include(const ProblemView& problem) {
    point_count = std::max(point_count, problem.point_count);
    grid_length = std::max(grid_length, problem.grid.length);
    gap_count = std::max(gap_count, problem.grid.length - problem.point_count);
    component_count = std::max(component_count, problem.component_count);
    basis_size = std::max(basis_size, problem.basis_size);
    gsm_component_count = std::max(gsm_component_count, problem.gsm_component_count);
    coefficient_count = std::max(coefficient_count, problem.get_coefficient_count());
    parameter_count = std::max(parameter_count, problem.parameter_count);
  }
};

/// The inputs and outputs of a batch, all in the memory of one device.
struct ItemBatch {
  int size;
  /// Between items in `coefficients` and `gradient`. At least each problem's coefficient count.
  int stride;
  MeanMode mean;
  /// For each item, an index into a list of problems.
  const int* problem;
  const double* coefficients;
  Outcome* outcome;
  /// Unspecified for an item that fails.
  double* gradient;

  [[nodiscard]] BOCHNER_HD ItemBatch slice(int first, int count) const {
    const Index offset = Index{first} * stride;
    return {count,           stride,           mean, problem + first, coefficients + offset,
            outcome + first, gradient + offset};
  }
};

/// A batch and its list of problems, in the memory of the same device.
struct Items {
  ItemBatch batch;
  const ProblemView* problems;

  [[nodiscard]] BOCHNER_HD const ProblemView& problem(int item) const {
    return problems[batch.problem[item]];
  }
  [[nodiscard]] BOCHNER_HD Coefficients coefficients(int item) const {
    return {batch.coefficients + Index{item} * batch.stride, problem(item).component_count};
  }
  [[nodiscard]] BOCHNER_HD MutableCoefficients gradient(int item) const {
    return {batch.gradient + Index{item} * batch.stride, problem(item).component_count};
  }
};

/// One item of Evaluator::predict. Its mean is that of its coefficients.
struct Prediction {
  ProblemHandle problem;
  std::vector<double> coefficients;
  Targets targets;
  /// If false, the content of `posterior.variance` is unspecified.
  bool needs_variance = true;

  Status status = Status::ok;
  /// One entry per target if `status` is ok. Variances are never negative.
  Posterior posterior = {};
};

/// Evaluates each item with its problem's solver. A failed item gets a status and does not affect
/// the others. Functions throw DeviceError or MemoryError. One thread may call it at a time.
class Evaluator {
 public:
  virtual ~Evaluator() = default;

  /// Throws MemoryError, stating the size that would fit, unless one item of `problem` fits.
  virtual void check_memory(const Problem& problem) = 0;

  /// `batch` is in host memory and of any size. Its items index `problems`.
  virtual void evaluate(std::span<const ProblemHandle> problems, const ItemBatch& batch) = 0;

  virtual void predict(std::span<Prediction> items) = 0;

  /// As Likelihood::evaluate_on_device, and so in the user's units.
  virtual void evaluate_on_device(const ProblemHandle& /*problem*/,
                                  std::span<const double> /*parameters*/,
                                  const EvaluationSpans& /*results*/) {
    throw InputError("device pointers need a likelihood that was planned on one CUDA device");
  }

  /// As evaluate_on_device, from host memory and with a status for each set. Returns false without
  /// evaluating if the device has no unit conversion of its own.
  virtual bool evaluate_user_parameters(const ProblemHandle& /*problem*/,
                                        std::span<const double> /*parameters*/,
                                        const EvaluationSpans& /*results*/) {
    return false;
  }

  /// Drops the device's copies of all problems and series. Allocations are retained for reuse.
  virtual void release_problems() {}
};

}  // namespace bochner
