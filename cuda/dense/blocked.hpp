#pragma once

#include "dense/factor.hpp"
#include "runtime/libraries.hpp"

namespace bochner::gpu {

/// Factorises and inverts matrices of any size, in about N^3 flops that are nearly all in batched
/// matrix products. Its calls only queue work.
class BlockedInverter {
 public:
  explicit BlockedInverter(Context& context)
      : context_(context), libraries_(context.get_libraries()), factoriser_(context, libraries_) {}

  /// Turns K into L and U, then does finalise_factor.
  void factorise(const Factor& factor);

  /// Replaces L by K^-1, and writes alpha.
  void invert(const Factor& factor);

  /// For each item, multiplies `count` columns of factor.size by its L^-1.
  void whiten(const Factor& factor, const double* columns, int count, double* result) const;

 private:
  struct Range {
    int first, end;
    [[nodiscard]] int size() const { return end - first; }
  };

  void eliminate(const Factor& factor, Range rows, Range columns, Range depth) const;
  void multiply(const Factor& factor, Range left, Range right, Range depth, double scale,
                double keep, double* result) const;

  const Context& context_;
  Libraries& libraries_;
  PanelFactoriser factoriser_;
};

}  // namespace bochner::gpu
