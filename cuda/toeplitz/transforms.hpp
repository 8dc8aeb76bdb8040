// Batched real FFTs on cuFFT, as solver/toeplitz/plan.hpp defines them.
#pragma once

#include <cufft.h>

#include <map>
#include <span>

#include "runtime/context.hpp"
#include "solver/toeplitz/plan.hpp"

namespace bochner::gpu {

/// Plans are cached, so only the first transform of each shape synchronises or allocates. Unused
/// slots are transformed too, whatever they hold.
class Transforms {
 public:
  explicit Transforms(Context& context) : context_(context) {}

  /// All plans share `work`, which should hold a complex number for each real element.
  void run_forward(toeplitz::Rows from, toeplitz::Rows to, int row_count, int size,
                   std::span<double> work);
  void run_inverse(toeplitz::Rows from, toeplitz::Rows to, int row_count, int size,
                   std::span<double> work);

 private:
  struct Shape {
    cufftType type;
    /// Distances count the elements of their own side: real or complex.
    long long size, from_distance, to_distance, batch_size;

    auto operator<=>(const Shape&) const = default;
  };

  struct Plan {
    Plan();
    ~Plan() { cufftDestroy(handle); }
    Plan(const Plan&) = delete;
    Plan& operator=(const Plan&) = delete;

    cufftHandle handle = 0;
    std::size_t work_bytes = 0;
  };

  [[nodiscard]] std::unique_ptr<Plan> make_plan(Shape shape) const;
  cufftHandle prepare_plan(const Shape& shape, std::span<double> work);

  Context& context_;
  std::map<Shape, std::unique_ptr<Plan>> plans_;
  /// For a plan whose work area exceeds `work`: cuFFT documents no useful bound.
  Buffer<std::byte> larger_work_;
};

}  // namespace bochner::gpu
