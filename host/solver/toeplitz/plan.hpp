// Sizes and memory of the Toeplitz solver. The algorithm is a template over an executor, which
// provides these batched operations on the CPU, on a GPU or within one thread block:
//
//   for_each_row(row_count, width, body)          body(group, item, row), with a thread group as
//                                                 SerialGroup; `width` is its longest loop
//   run_forward_fft(from, to, row_count, size)    real FFTs of each item's first rows
//   run_inverse_fft(from, to, row_count, size)    the unscaled inverse, which overwrites `from`
//   run_leaf(workspace, first_step)               see schur.hpp
//   tabulate_lags(workspace, first_lag, count, table)
//                                                 the stationary kernel, without noise, at lags
//                                                 one grid step apart
//   compute_lag_gradient(workspace, lag_sums)     the gradient of the noise and of each component
//
// An executor without FFTs instead overloads the stages that call them: transform_filters,
// apply_inverse, sum_correlations, compute_autocorrelation and compute_run_products.
#pragma once

#include <algorithm>
#include <cmath>

#include "core/fft.hpp"
#include "solver/evaluator.hpp"

// Marks the stages that can run within one kernel. A file whose executor is a thread block defines
// it as __device__.
#ifndef BOCHNER_STAGE
#define BOCHNER_STAGE
#endif

namespace bochner::toeplitz {

struct Complex {
  double re, im;

  BOCHNER_HD Complex operator+(Complex z) const { return {re + z.re, im + z.im}; }
  BOCHNER_HD Complex operator-(Complex z) const { return {re - z.re, im - z.im}; }
  BOCHNER_HD Complex operator*(Complex z) const {
    return {re * z.re - im * z.im, re * z.im + im * z.re};
  }
  BOCHNER_HD Complex operator*(double scale) const { return {re * scale, im * scale}; }
  [[nodiscard]] BOCHNER_HD Complex conj() const { return {re, -im}; }
};

/// A row of doubles, read as the bins of a spectrum.
struct Spectrum {
  double* data;

#ifdef __CUDA_ARCH__  // One 16-byte access per bin.
  BOCHNER_HD Complex operator[](Index k) const {
    const double2 z = reinterpret_cast<const double2*>(data)[k];
    return {z.x, z.y};
  }
  BOCHNER_HD void set(Index k, Complex z) const {
    reinterpret_cast<double2*>(data)[k] = {z.re, z.im};
  }
#else
  BOCHNER_HD Complex operator[](Index k) const { return {data[2 * k], data[2 * k + 1]}; }
  BOCHNER_HD void set(Index k, Complex z) const {
    data[2 * k] = z.re;
    data[2 * k + 1] = z.im;
  }
#endif
};

/// Rows of doubles for a batch. The same row of all items is contiguous, so any range of rows is
/// one evenly strided batch of FFTs.
struct Rows {
  double* data;
  Index stride;
  int slot_count;

  [[nodiscard]] BOCHNER_HD double* get_row(int item, int row = 0) const {
    return data + (Index{row} * slot_count + item) * stride;
  }
  [[nodiscard]] BOCHNER_HD Spectrum get_spectrum(int item, int row = 0) const {
    return {get_row(item, row)};
  }
  [[nodiscard]] BOCHNER_HD Rows skip_rows(int count) const {
    return {get_row(0, count), stride, slot_count};
  }
  /// Each row as two of half the length.
  [[nodiscard]] BOCHNER_HD Rows split_rows() const { return {data, stride / 2, 2 * slot_count}; }
};

/// The running products of Schur's recursion, for a matrix scaled to a unit diagonal.
struct Pivots {
  /// The latest pivot: the variance of a one-step prediction.
  double latest = 1;
  double product = 1;
  double logarithm = 0;

  BOCHNER_HD void apply_reflection(double reflection) {
    constexpr double min_product = 1e-200;
    latest *= (1 - reflection) * (1 + reflection);
    product *= latest;
    if (!(product > min_product)) {  // Also catches a pivot that is not positive, and leaves NaN.
      logarithm += std::log(product);
      product = 1;
    }
  }
  [[nodiscard]] BOCHNER_HD double get_log_determinant() const {
    return latest > min_relative_pivot ? logarithm + std::log(product) : NAN;
  }
};

struct ItemState {
  double diagonal;
  Pivots pivots;
  double quadratic_form = 0;
  /// In a prediction, kappa' T^-1 kappa at the first step of the current run.
  double first_explained_variance = 0;

  /// The e of T^-1 = (A A' - B B') / e.
  [[nodiscard]] BOCHNER_HD double get_prediction_variance() const {
    return diagonal * pivots.latest;
  }
};

/// The sizes for all items of a batch. Shorter items are padded.
struct Plan {
  int length, gap_count, basis_size;
  /// FFTs of this size hold a row; those of twice the size hold the convolution of two.
  int half_size;
  /// The recursion has leaf_size << level_count steps.
  int leaf_size, level_count;

  [[nodiscard]] BOCHNER_HD int get_full_size() const { return 2 * half_size; }
  /// T^-1 is applied to these columns: a unit vector for each gap, the basis, then y and 1.
  [[nodiscard]] BOCHNER_HD int get_correction_count() const { return gap_count + basis_size; }
  [[nodiscard]] BOCHNER_HD int get_column_count() const { return get_correction_count() + 2; }
  /// Holds the bins of one FFT of `size` or two of half that, and tables rounded up to 32.
  [[nodiscard]] BOCHNER_HD static Index get_stride(int size) { return round_up(size + 4, 32); }
};

inline Plan make_plan(int length, int gap_count, int basis_size, int max_leaf_size) {
  const int step_count = std::max(length - 1, 1);
  int leaf_size = step_count <= max_leaf_size ? step_count : choose_fft_size(step_count);
  int level_count = 0;
  for (; leaf_size > max_leaf_size; ++level_count) {
    leaf_size = divide_up(leaf_size, 2);
  }
  return {length, gap_count, basis_size, choose_fft_size(length), leaf_size, level_count};
}

inline Plan make_plan(const ProblemView& problem, int max_leaf_size) {
  return make_plan(problem.grid.length, problem.grid.length - problem.point_count,
                   problem.basis_size, max_leaf_size);
}

/// A batch with its scratch memory. It is passed to the device by value.
struct ToeplitzWorkspace : Items {
  /// `memory` holds slot_count * count_item_doubles(), for slot_count >= batch.size. Unused slots
  /// pad the FFT batches to a few distinct sizes.
  BOCHNER_HD ToeplitzWorkspace(const Plan& sizes, const Items& items, int slot_count,
                               double* memory)
      : Items(items), plan(sizes) {
    assign_rows(slot_count, [&](Index offset) { return memory + offset; });
  }

  [[nodiscard]] BOCHNER_HD static Index count_item_doubles(const Plan& plan) {
    return ToeplitzWorkspace(plan).item_double_count;
  }

  Plan plan;

  /// The prediction-error filter a, its reverse b, and a times a ramp; and their spectra.
  Rows filters{}, filter_spectra{};
  /// Stages read one of these and write the other.
  Rows left{}, right{};
  Rows tree{}, mixing{}, states{};
  Index item_double_count = 0;

  [[nodiscard]] BOCHNER_HD ItemState& get_state(int item) const {
    return *reinterpret_cast<ItemState*>(states.get_row(item));
  }

  /// Four spectra for the node in progress at a level above the leaves.
  [[nodiscard]] Rows get_node_spectra(int level) const {
    Index offset = 0;
    for (int lower = 1; lower < level; ++lower) {
      offset += 4 * Plan::get_stride(plan.leaf_size << lower);
    }
    return {tree.data + offset * tree.slot_count, Plan::get_stride(plan.leaf_size << level),
            tree.slot_count};
  }

 private:
  BOCHNER_HD explicit ToeplitzWorkspace(const Plan& sizes) : Items{}, plan(sizes) {
    assign_rows(1, [](Index /*offset*/) -> double* { return nullptr; });
  }

  template <class GetPointer>
  BOCHNER_HD void assign_rows(int slot_count, GetPointer get_pointer) {
    constexpr Index alignment = 8;         // In doubles.
    constexpr Index max_row_padding = 36;  // See Plan::get_stride.
    const auto allocate_rows = [&](Index row_count, Index stride) {
      const Rows rows{get_pointer(item_double_count * slot_count), stride, slot_count};
      item_double_count += row_count * stride;
      return rows;
    };
    const Index stride = Plan::get_stride(plan.get_full_size());
    const Index column_count = plan.get_column_count();
    filters = allocate_rows(3, stride);
    filter_spectra = allocate_rows(3, stride);
    left = allocate_rows(column_count + plan.basis_size, stride);
    right = allocate_rows(column_count + plan.basis_size, stride);
    tree = allocate_rows(1, 8 * ((Index{plan.leaf_size} << plan.level_count) - plan.leaf_size) +
                                4 * max_row_padding * plan.level_count);
    mixing = allocate_rows(1, round_up(column_count * (column_count + 1), alignment));
    states = allocate_rows(1, round_up(Index{sizeof(ItemState) / sizeof(double)}, alignment));
  }
};

/// row[i] = value(i) for i below `count`, and 0 from there to `size`.
template <class ThreadGroup, class Value>
BOCHNER_HD void fill_row(const ThreadGroup& group, double* row, int count, int size, Value value) {
  group.for_each(count, [&](int i) { row[i] = value(i); });
  group.for_each(size - count, [&](int i) { row[count + i] = 0; });
}

/// sums[i] = term(0) + ... + term(i) for i below `count`. Other groups have overloads.
template <class Summand>
BOCHNER_HD void compute_prefix_sums(SerialGroup /*group*/, double* sums, int count, Summand term) {
  double total = 0;
  for (int i = 0; i < count; ++i) {
    sums[i] = total += term(i);
  }
}

}  // namespace bochner::toeplitz
