// Selects a device solver for each item, and sorts the items of a call into buckets.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "device_solver.hpp"
#include "series_batch.hpp"

namespace bochner::gpu {

struct ItemRequest {
  const ProblemHandle* problem;
  int target_count = 0;
};

/// A range of BucketedItems::order.
struct Bucket {
  DeviceSolver* solver;
  BucketShape shape;
  int first, size;
};

struct BucketedItems {
  /// The indices of the requests, bucket after bucket.
  std::vector<int> order;
  std::vector<Bucket> buckets;
  /// In device memory: for each entry of `order`, an index into `problems`.
  const int* problem;
  const ProblemView* problems;
};

class Solvers {
 public:
  Solvers(Context& context, SeriesBatch& series);

  /// The solver that `problem.solver` names, which serves every size and operation.
  [[nodiscard]] DeviceSolver& get_solver(const Problem& problem) const;

  /// That solver, or a faster one for short series in a call of `batch_size` items.
  [[nodiscard]] DeviceSolver& select_solver(const Problem& problem, Operation operation,
                                            int batch_size) const;

  /// Stages the problems and their table, without flushing.
  BucketedItems sort_into_buckets(std::span<const ItemRequest> requests, Operation operation);

 private:
  Context& context_;
  SeriesBatch& series_;
  std::unique_ptr<DeviceSolver> dense_, toeplitz_, streaming_, fused_toeplitz_;
};

}  // namespace bochner::gpu
