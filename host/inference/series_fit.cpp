#include "inference/series_fit.hpp"

#include <algorithm>

#include "data/transform.hpp"
#include "inference/tuning.hpp"

namespace bochner {

const Series& SeriesFit::get_data(bool uses_surrogate) {
  if (uses_surrogate) {
    return get_surrogate()->series;
  }
  return data_ ? *data_ : data_.emplace(observed(input_));
}

const SurrogateSeries* SeriesFit::get_surrogate() {
  if (!is_surrogate_made_ && state.surrogate_kernel) {
    surrogate_ = make_surrogate_series(get_data(), *state.surrogate_kernel, state.range.cadence,
                                       options.seed);
    is_surrogate_made_ = true;
  }
  return surrogate_ ? &*surrogate_ : nullptr;
}

int SeriesFit::add_model(ModelSpecification specification) {
  state.models.push_back(std::move(specification));
  return static_cast<int>(state.models.size()) - 1;
}

const BoundModel& SeriesFit::get_model(int index) {
  models_.resize(state.models.size());
  if (!models_[index]) {
    const ModelSpecification& specification = state.models[index];
    const Series& data = get_data(specification.uses_surrogate);
    auto& series = (specification.uses_surrogate ? surrogate_dataset_ : full_dataset_)
                       .standardised.at(static_cast<std::size_t>(specification.transform));
    if (!series) {
      series = specification.transform == Transform::none
                   ? std::make_shared<StandardisedSeries>(data)
                   : std::make_shared<StandardisedSeries>(
                         apply_transform(data, specification.transform));
    }
    auto model = std::make_unique<BoundModel>(specification, data, series, options);
    environment.select_solver(*model->problem, specification.uses_surrogate);
    models_[index] = std::move(model);
  }
  return *models_[index];
}

BoundModel SeriesFit::bind_with_periodogram(int index) {
  const ModelSpecification& specification = state.models[index];
  BoundModel model(specification, get_data(specification.uses_surrogate),
                   get_model(index).problem->series, options);
  auto& periodogram = (specification.uses_surrogate ? surrogate_dataset_ : full_dataset_)
                          .periodograms.at(static_cast<std::size_t>(specification.transform));
  if (!periodogram) {
    periodogram = model.space.make_periodogram();
  }
  model.space.periodogram = periodogram;
  return model;
}

void SeriesFit::clear_models() {
  state.models.clear();
  state.surrogate_kernel.reset();
  models_.clear();
  surrogate_.reset();
  is_surrogate_made_ = false;
  surrogate_dataset_ = {};
}

void SeriesFit::finish() {
  clear_models();
  data_.reset();
  full_dataset_ = {};
  predictions.clear();
  state = {.stage = Stage::finished,
           .interval_start = 1,
           .interval_end = 1,
           .evaluation_count = state.evaluation_count,
           .result = std::move(state.result),
           .error = std::move(state.error),
           .is_out_of_memory = state.is_out_of_memory};
}

void SeriesFit::request_prediction(int model, std::span<const double> standardised_parameters,
                                   std::optional<Targets> targets) {
  const ProblemHandle& problem = get_model(model).handle;
  const bool needs_variance = targets.has_value();
  predictions.push_back({problem, problem->to_coefficients(standardised_parameters),
                         targets ? std::move(*targets) : problem->make_training_targets(),
                         needs_variance});
}

std::int64_t SeriesFit::get_evaluation_count() const {
  std::int64_t count = state.evaluation_count;
  if (state.search || state.optimisation) {
    for (const RunRequest& request : state.runs) {
      count += request.run.state.evaluation_count;
    }
  }
  return count;
}

void SeriesFit::begin_interval(double fraction) {
  if (environment.time_limit != 0) {
    // The series may have waited for the others of its shard.
    state.interval_end = std::max(
        state.interval_end,
        std::min(environment.elapsed_seconds / environment.time_limit, tuning::max_interval_start));
  }
  state.interval_start = state.interval_end;
  state.interval_end += (1 - state.interval_end) * fraction;
}

double SeriesFit::get_interval_time_fraction() const {
  return environment.time_limit == 0
             ? 0
             : (environment.elapsed_seconds / environment.time_limit - state.interval_start) /
                   (state.interval_end - state.interval_start);
}

void SeriesFit::mark_timed_out() {
  if (state.ending == Ending::finished) {
    state.ending = Ending::time_limit;
  }
}

bool SeriesFit::check_interrupt() {
  if (environment.is_interrupted) {
    state.ending = Ending::interrupted;
  }
  return state.ending == Ending::interrupted;
}

bool SeriesFit::should_end_interval() {
  const bool is_late = get_interval_time_fraction() >= 1;
  if (is_late) {
    mark_timed_out();
  }
  return check_interrupt() || is_late;
}

bool SeriesFit::should_end_fit() {
  return should_end_interval() &&
         (check_interrupt() || environment.elapsed_seconds >= environment.time_limit);
}

}  // namespace bochner
