#include "series_batch.hpp"

namespace bochner::gpu {
namespace {

constexpr std::size_t first_slab_size = std::size_t{8} << 20;

}  // namespace

SeriesBatch::SeriesBatch(Context& context)
    : transfers_(context.get_transfers()),
      arena_(MemoryKind::device, first_slab_size, context.get_max_slab_size()) {}

const ProblemView& SeriesBatch::add_problem(const ProblemHandle& problem) {
  if (const auto entry = problems_.find(problem); entry != problems_.end()) {
    return entry->second;
  }
  const DeviceSeries& series = add_series(problem->series);
  ProblemView view = problem->get_view();
  view.x = series.x;
  view.y = series.y;
  view.error_variance = series.error_variance;
  view.grid.index = series.grid_index;
  view.grid.point = series.grid_point;
  view.grid.gaps = series.grid_gaps;
  view.envelopes = add_array<Envelope>(problem->envelopes);
  view.basis = add_array<double>(problem->basis);
  view.terms = add_array<TermSlot>(problem->terms);
  view.coordinates = add_array<Coordinate>(problem->coordinates);
  return problems_.emplace(problem, view).first->second;
}

void SeriesBatch::clear() {
  problems_.clear();
  series_.clear();
  arena_.reset();
}

const SeriesBatch::DeviceSeries& SeriesBatch::add_series(
    const std::shared_ptr<const StandardisedSeries>& series) {
  if (const auto entry = series_.find(series); entry != series_.end()) {
    return entry->second;
  }
  const DeviceSeries arrays{add_array<double>(series->x),
                            add_array<double>(series->y),
                            add_array<double>(series->error_variance),
                            add_array<int>(series->grid_index),
                            add_array<int>(series->grid_point),
                            add_array<int>(series->grid_gaps)};
  return series_.emplace(series, arrays).first->second;
}

}  // namespace bochner::gpu
