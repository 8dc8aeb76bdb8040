// Loops over many series, of which each may fail independently.
#pragma once

#include <algorithm>
#include <cstddef>
#include <exception>
#include <expected>
#include <ranges>
#include <type_traits>
#include <utility>
#include <vector>

#include "bochner/error.hpp"
#include "core/floating_point.hpp"
#include "core/parallel.hpp"

namespace bochner {

/// A value, or the InputError or MemoryError of one series.
template <class Value>
using SeriesResult = std::expected<Value, std::exception_ptr>;

/// Other exceptions of `action` propagate, as they are not specific to one series.
template <class Action>
SeriesResult<std::invoke_result_t<Action>> capture_series_error(const Action& action) {
  try {
    if constexpr (std::is_void_v<std::invoke_result_t<Action>>) {
      action();
      return {};
    } else {
      return action();
    }
  } catch (const InputError&) {
    return std::unexpected(std::current_exception());
  } catch (const MemoryError&) {
    return std::unexpected(std::current_exception());
  }
}

/// Rethrows the error if there is one.
template <class Value>
Value& get_value(SeriesResult<Value>& result) {
  if (!result) {
    std::rethrow_exception(result.error());
  }
  return *result;
}

/// Calls body(index) for each index below `count`, in the default floating-point environment.
/// `threads` is ComputeOptions::threads.
template <class Body>
void run_series_tasks(int threads, std::size_t count, const Body& body) {
  run_tasks(resolve_thread_count(threads), static_cast<int>(count), [&](int task, int /*worker*/) {
    const DefaultFloatingPoint floating_point;
    body(static_cast<std::size_t>(task));
  });
}

/// Returns action(index, thread_count) for each index below `count`. Many series run in parallel
/// with one thread each. A few run sequentially with all threads.
template <class Action>
auto map_series(int threads, std::size_t count, const Action& action) {
  constexpr std::size_t max_sequential_count = 16;
  const bool is_parallel = count > max_sequential_count;
  const int inner_thread_count = is_parallel ? 1 : resolve_thread_count(threads);
  std::vector<SeriesResult<std::invoke_result_t<Action, std::size_t, int>>> results(count);
  run_series_tasks(is_parallel ? threads : 1, count, [&](std::size_t index) {
    results[index] = capture_series_error([&] { return action(index, inner_thread_count); });
  });
  return results;
}

/// The limits of a chunk bound the memory of intermediate results. A series that exceeds
/// max_chunk_row_count forms a chunk by itself.
inline constexpr std::size_t max_chunk_series_count = 8192;
inline constexpr std::size_t max_chunk_row_count = std::size_t{1} << 20U;

/// Calls body(first, end) for consecutive chunks of `count` series, of which series i produces
/// get_row_count(i) rows.
template <class GetRowCount, class Body>
void for_each_chunk(std::size_t count, const GetRowCount& get_row_count, const Body& body) {
  for (std::size_t first = 0, end = 0; first < count; first = end) {
    std::size_t row_count = get_row_count(end++);
    for (; end < std::min(count, first + max_chunk_series_count); ++end) {
      row_count += get_row_count(end);
      if (row_count > max_chunk_row_count) {
        break;
      }
    }
    body(first, end);
  }
}

}  // namespace bochner
