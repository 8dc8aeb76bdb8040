#include "solver/gpu_tuning.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <climits>
#include <cstdlib>
#include <ranges>
#include <string_view>

#include "bochner/error.hpp"

namespace bochner {
namespace {

struct Setting {
  std::string_view key;
  int GpuTuning::* member;
  int min_value, max_value;
};

constexpr std::array settings = {
    Setting{"steps_per_compaction", &GpuTuning::steps_per_compaction, 1, 1000},
    Setting{"most_register_points", &GpuTuning::max_register_point_count, 0, 160},
    Setting{"least_cusolver_batch", &GpuTuning::min_cusolver_batch_size, 0, INT_MAX},
    Setting{"points_to_factor_singly", &GpuTuning::min_points_per_item_for_potrf, 1, INT_MAX},
    Setting{"most_narrow_points", &GpuTuning::max_narrow_panel_point_count, 0, INT_MAX},
    Setting{"lookup_cost", &GpuTuning::lookup_cost, 0, INT_MAX},
    Setting{"max_fused_point_count", &GpuTuning::max_fused_point_count, 0, 512},
    Setting{"max_fused_batch_size", &GpuTuning::max_fused_batch_size, 0, INT_MAX},
    Setting{"most_resident_points", &GpuTuning::max_shared_memory_point_count, 0, 1024},
    Setting{"longest_leaf", &GpuTuning::max_leaf_size, 64, 1024},
    Setting{"least_fft_elements", &GpuTuning::min_fft_element_count, 1, 1 << 30},
    Setting{"streaming_leaves", &GpuTuning::streaming_panel_count, 1, 8},
    Setting{"start_milliseconds", &GpuTuning::start_milliseconds, 0, INT_MAX},
    Setting{"full_load_milliseconds", &GpuTuning::full_load_milliseconds, 0, INT_MAX},
    Setting{"step_microseconds", &GpuTuning::step_microseconds, 0, INT_MAX},
    Setting{"pivot_nanoseconds", &GpuTuning::pivot_nanoseconds, 0, INT_MAX},
    Setting{"streamed_point_nanoseconds", &GpuTuning::streamed_point_nanoseconds, 0, INT_MAX},
    Setting{"worth_in_cores", &GpuTuning::worth_in_cores, 1, INT_MAX}};

void apply_assignment(std::string_view assignment, GpuTuning& tuning) {
  const std::string_view key = assignment.substr(0, assignment.find('='));
  const auto* setting = std::ranges::find(settings, key, &Setting::key);
  if (setting == settings.end()) {
    throw InputError(fmt::format("BOCHNER_GPU_TUNING has no setting named '{}'", key));
  }
  const std::string_view text = assignment.substr(std::min(key.size() + 1, assignment.size()));
  int& value = tuning.*setting->member;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error != std::errc() || end != text.end() || value < setting->min_value ||
      value > setting->max_value) {
    throw InputError(
        fmt::format("BOCHNER_GPU_TUNING: {} must be an integer from {} to {}, got '{}'", key,
                    setting->min_value, setting->max_value, text));
  }
}

}  // namespace

GpuTuning GpuTuning::from_environment() {
  GpuTuning tuning;
  // NOLINTNEXTLINE(concurrency-mt-unsafe): the library never writes the environment.
  if (const char* text = std::getenv("BOCHNER_GPU_TUNING")) {
    for (const auto assignment : std::views::split(std::string_view(text), ',')) {
      apply_assignment({assignment.begin(), assignment.end()}, tuning);
    }
  }
  return tuning;
}

}  // namespace bochner
