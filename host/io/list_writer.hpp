// Output of many series, of which only a bounded part is in memory at a time.
#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "bochner/output.hpp"
#include "forecast/series_tasks.hpp"

namespace bochner {

struct ListDelimiters {
  std::string_view prefix, separator, suffix;
};

/// Writes format_element(i) for each i below `count`, which must be positive. The elements are
/// formatted in parallel; `threads` is ComputeOptions::threads.
template <class FormatElement>
void write_list(std::size_t count, const ListDelimiters& delimiters, int threads,
                const FormatElement& format_element, const WriteText& write) {
  std::string text;
  for_each_chunk(
      count, [](std::size_t /*index*/) { return 0; },
      [&](std::size_t first, std::size_t end) {
        std::vector<std::string> elements(end - first);
        run_series_tasks(threads, elements.size(),
                         [&](std::size_t i) { elements[i] = format_element(first + i); });
        text.clear();
        for (std::size_t i = first; i < end; ++i) {
          (text += i == 0 ? delimiters.prefix : delimiters.separator) += elements[i - first];
        }
        write(text += end == count ? delimiters.suffix : "");
      });
}

}  // namespace bochner
